# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_alfred_global_optspecs
    string join \n json C= color= q/quiet v/verbose h/help V/version
end

function __fish_alfred_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_alfred_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_alfred_using_subcommand
    set -l cmd (__fish_alfred_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c alfred -n "__fish_alfred_needs_command" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_needs_command" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_needs_command" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_needs_command" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_needs_command" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_needs_command" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_needs_command" -s V -l version -d 'Print version'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "prove" -d 'Show by experiment that a change does something, that its tests hold it, and that none was bent'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "try" -d 'Run test files on the base and on the change, in the sandbox, and show both results'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "do" -d 'Have the agent draft a plan for a request, show it, and run it'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "plan" -d 'Write and inspect plans'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "dev" -d 'Take plans through development and validation'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "checklist" -d 'The commands that a plan is judged by, and their proof'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "validate" -d 'Spec, done conditions, review and security: one verdict'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "report" -d 'Say what happened in a run, and what to look at before the merge'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "review" -d 'Review a change, or one TDD stage'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "explain" -d 'Say what a rule is for, show an example, and how to settle it'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "ledger" -d 'Defects that keep coming back'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "merge" -d 'Land what was validated, after proving the commit that would land'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "gate" -d 'Approval before work, and taking it back'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "trust" -d 'The five TRUST checks over the project'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "status" -d 'Where every active plan stands, and what to run next'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "log" -d 'Show prompts, agents\' output and verify output'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "clean" -d 'Remove alfred\'s idle worktrees, logs, caches and merged branches'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "init" -d 'Set this repository up, and write a short alfred.toml'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "install" -d 'Register the hooks, the MCP server and the skill with an agent\'s host'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "doctor" -d 'Check git, the settings, agents and hooks, and say how to fix each'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "hook" -d 'Answer one event of an agent\'s host, from stdin; always exits 0'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "mcp" -d 'Serve alfred\'s tools over the Model Context Protocol, on stdio'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "schema" -d 'Print the JSON Schema of a file or of a command\'s --json'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "completions" -d 'Print the completion script for a shell'
complete -c alfred -n "__fish_alfred_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l verify -d 'A command that runs tests; may be repeated [default: the project\'s]' -r
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l kind -d 'What the change claims to be [default: the plan\'s, or what the commits\' subjects say]' -r -f -a "feature\t'New behaviour: a test must fail without it'
fix\t'Corrected behaviour: a test must fail without it'
removal\t'Its tests may go with what is removed'
refactor\t'The same behaviour: no old test may expect anything else'
chore\t'Docs, dependencies, tests alone'"
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l base -d 'Where the work began [default: the merge base with the base branch]' -r
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l budget -d 'Try everything for at most this long, such as 90s; the next run goes on from there' -r
complete -c alfred -n "__fish_alfred_using_subcommand prove" -s j -l jobs -d 'Run this many experiments side by side, each in its own copy' -r
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l shard -d 'Try only the Kth of N shares of the knock-outs, mutants and reverts' -r
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l facts -d 'Go on from the runs in this file, and add the new ones to it; more files are only read' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l challenge -d 'Have a preset (claude, codex, gemini, opencode) or a command write tests for what the change broke [default: [challenger], else [agent]]' -r
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l intent -d 'What the change is meant to do, such as an issue\'s text; [tester] then tests that; - is stdin' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l max-cost -d 'Ask no agent once they report this many dollars spent' -r
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l by -d 'Whose word --accept is [default: git\'s user]' -r
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l comment -d 'Also write the result as a short comment for a pull request, in Markdown' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l junit -d 'Also write the result as JUnit XML' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l sarif -d 'Also write the findings as SARIF 2.1.0' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand prove" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l quick -d 'Run only the tests near the change, and say what is left out; this never stands for a merge'
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l mutants -d 'Also make each changed line wrong, and report those that no test notices'
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l no-tester -d 'Do not ask [tester] about the intent, as in a CI job that has no agent'
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l accept -d 'Your word that what waits for a person is meant, such as a changed test or a regression'
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l network -d 'Let altered code reach servers that it did not start, such as your database'
complete -c alfred -n "__fish_alfred_using_subcommand prove" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand prove" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand prove" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand prove" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c alfred -n "__fish_alfred_using_subcommand try" -l base -d 'Where the work began [default: the merge base with the base branch]' -r
complete -c alfred -n "__fish_alfred_using_subcommand try" -l verify -d 'A command that runs tests; may be repeated [default: the project\'s]' -r
complete -c alfred -n "__fish_alfred_using_subcommand try" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand try" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand try" -l keep -d 'Also write the challenger\'s files into your checkout'
complete -c alfred -n "__fish_alfred_using_subcommand try" -l network -d 'Let the tests reach servers that they did not start, such as your database'
complete -c alfred -n "__fish_alfred_using_subcommand try" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand try" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand try" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand try" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand do" -l kind -d 'What the work claims to be [default: the agent says]' -r -f -a "feature\t'New behaviour: a test must fail without it'
fix\t'Corrected behaviour: a test must fail without it'
removal\t'Its tests may go with what is removed'
refactor\t'The same behaviour: no old test may expect anything else'
chore\t'Docs, dependencies, tests alone'"
complete -c alfred -n "__fish_alfred_using_subcommand do" -l agent -d 'Have this preset (claude, codex, gemini, opencode) or command do it' -r
complete -c alfred -n "__fish_alfred_using_subcommand do" -l answer -d 'Answer the question that the drafting agent asked, or say what should change in its draft' -r
complete -c alfred -n "__fish_alfred_using_subcommand do" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand do" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand do" -s y -l yes -d 'Run the plan without asking'
complete -c alfred -n "__fish_alfred_using_subcommand do" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand do" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand do" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand do" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -f -a "new" -d 'Start a plan; on a terminal, asks for what the flags leave out'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -f -a "check" -d 'Report what is wrong with a plan'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -f -a "ready" -d 'Check a plan, then move it from planning to in-progress'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -f -a "abandon" -d 'Close a plan without merging it; its work is kept under a ref'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -f -a "list" -d 'List every plan; active ones are starred'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -f -a "show" -d 'Show a plan as alfred reads it'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -f -a "import" -d 'Turn another tool\'s plan into an alfred plan'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and not __fish_seen_subcommand_from new check ready abandon list show import help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -l size -d 'How large the work is [default: medium]' -r -f -a "small\t''
medium\t''
large\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -l kind -d 'What the work claims to be [default: feature, where alfred.toml has a proof table]' -r -f -a "feature\t'New behaviour: a test must fail without it'
fix\t'Corrected behaviour: a test must fail without it'
removal\t'Its tests may go with what is removed'
refactor\t'The same behaviour: no old test may expect anything else'
chore\t'Docs, dependencies, tests alone'"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -l step -d 'Add a step; may be repeated' -r
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -l done -d 'Add a command that must pass, or "manual: TEXT"; may be repeated' -r
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -l lang -d 'The language of the headings' -r -f -a "en\t''
ko\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -l agent -d 'Have this preset (claude, codex, gemini, opencode) or command draft the plan' -r
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -l answer -d 'Answer the question that the drafting agent asked' -r
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from new" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from check" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from check" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from check" -l baseline -d 'Also run the conditions, and warn if all pass before the work'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from check" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from check" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from check" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from check" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from ready" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from ready" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from ready" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from ready" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from ready" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from ready" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from abandon" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from abandon" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from abandon" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from abandon" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from abandon" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from abandon" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from list" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from list" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from list" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from list" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from show" -l graph -d 'Draw the order of the steps' -r -f -a "text\t''
mermaid\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from show" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from show" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from show" -l mermaid -d 'The same as --graph=mermaid'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from show" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from show" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from show" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from import" -l from -d 'Its format [default: detected]' -r -f -a "superpowers\t''
spec-kit\t''
openspec\t''
ralphex\t''
kiro\t''
ralph\t''
claude\t''
cursor\t''
execplan\t''
gsd\t''
task-master\t''
bmad\t''
phases\t''
issue\t''
outline\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from import" -l done -d 'Add a command that must pass; may be repeated' -r
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from import" -l agent -d 'Have this preset or command convert a file that has no tool\'s marks' -r
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from import" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from import" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from import" -l dry-run -d 'Show the plan, and write nothing'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from import" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from import" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from import" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from import" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from help" -f -a "new" -d 'Start a plan; on a terminal, asks for what the flags leave out'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from help" -f -a "check" -d 'Report what is wrong with a plan'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from help" -f -a "ready" -d 'Check a plan, then move it from planning to in-progress'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from help" -f -a "abandon" -d 'Close a plan without merging it; its work is kept under a ref'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from help" -f -a "list" -d 'List every plan; active ones are starred'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from help" -f -a "show" -d 'Show a plan as alfred reads it'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from help" -f -a "import" -d 'Turn another tool\'s plan into an alfred plan'
complete -c alfred -n "__fish_alfred_using_subcommand plan; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l agent -d 'Have this preset (claude, codex, gemini, opencode) or command implement' -r
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l reviewer -d 'Have this preset (claude, codex, gemini, opencode) or command review' -r
complete -c alfred -n "__fish_alfred_using_subcommand dev" -s j -l jobs -d 'Run so many steps side by side, where their files are disjoint' -r
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l answer -d 'Reply to the agent\'s question, and carry on' -r
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l feedback -d 'Say what should change; the plan records it, and opens again' -r
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l redo -d 'Revert this step, and have it done again; may be repeated' -r
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l resolve -d 'Settle a repeated conflict: ours is the branch, theirs the step' -r -f -a "ours\t''
theirs\t''
manual\t''"
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l max-cost -d 'Stop once the agents report this many dollars spent' -r
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l max-time -d 'Stop after this long, such as 90m or 8h' -r
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l events -d 'Append every event to FILE, as JSON lines' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand dev" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l all -d 'Take every plan that is ready, on one branch'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l no-agent -d 'Leave the configured agent out, and be guided'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l no-reviewer -d 'Leave the configured reviewer out'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l worktree -d 'Run the plan\'s branch in a worktree, and leave this checkout free'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l no-worktree -d 'Work in this checkout, whatever alfred.toml says'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l tdd -d 'Walk each step through red, green and refactor'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l from-pr -d 'Take the pull request\'s unresolved review comments and failed checks as feedback'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l wait -d 'Sit a quota out instead of stopping'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l dry-run -d 'Show the order and the agent\'s command, and change nothing'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand dev" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -f -a "init" -d 'Derive the items from the plan, and pin what the work is judged by'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -f -a "show" -d 'Show the items and their states'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -f -a "status" -d 'Exit 0 only if every item has passed on this very tree'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -f -a "complete" -d 'Run one item; only exit 0 passes it'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -f -a "pass" -d 'Run one item; only exit 0 passes it'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -f -a "verify" -d 'Run every item again, and take back passes that no longer hold'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -f -a "attest" -d 'Vouch for a manual condition or step; a person\'s word'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and not __fish_seen_subcommand_from init show status complete pass verify attest help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from init" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from init" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from init" -l force -d 'Accept that something was removed or altered; a person\'s word'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from init" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from init" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from init" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from init" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from show" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from show" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from show" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from show" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from show" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from show" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from status" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from status" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from status" -l allow-stale -d 'Accept a pass from before the tree last changed'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from status" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from status" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from status" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from status" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from complete" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from complete" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from complete" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from complete" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from complete" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from complete" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from pass" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from pass" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from pass" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from pass" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from pass" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from pass" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from verify" -s j -l jobs -d 'Run so many items side by side' -r
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from verify" -l shard -d 'Run only the Kth of N even parts of the items' -r
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from verify" -l junit -d 'Also write the result as JUnit XML' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from verify" -l sarif -d 'Also write the findings as SARIF 2.1.0' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from verify" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from verify" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from verify" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from verify" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from verify" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from verify" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from attest" -l note -d 'What you saw' -r
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from attest" -l by -d 'Who vouches [default: git\'s user.name]' -r
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from attest" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from attest" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from attest" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from attest" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from attest" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from attest" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from help" -f -a "init" -d 'Derive the items from the plan, and pin what the work is judged by'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from help" -f -a "show" -d 'Show the items and their states'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from help" -f -a "status" -d 'Exit 0 only if every item has passed on this very tree'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from help" -f -a "complete" -d 'Run one item; only exit 0 passes it'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from help" -f -a "verify" -d 'Run every item again, and take back passes that no longer hold'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from help" -f -a "attest" -d 'Vouch for a manual condition or step; a person\'s word'
complete -c alfred -n "__fish_alfred_using_subcommand checklist; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l verify -d 'Judge a small change by this command, with no plan; may be repeated' -r
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l by -d 'Whose word --accept is [default: git\'s user]' -r
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l base -d 'Where the work began [default: the merge base with the base branch]' -r
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l reviewer -d 'Have this preset (claude, codex, gemini, opencode) or command review' -r
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l comment -d 'Also write the result as a short comment for a pull request, in Markdown' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l junit -d 'Also write the result as JUnit XML' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l sarif -d 'Also write the findings as SARIF 2.1.0' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand validate" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l check -d 'Write nothing; for CI, and works in a fresh clone'
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l changed -d 'Take the plans that this branch touches, and flag terms that it altered'
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l prove -d 'Fail without evidence, whatever the kind'
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l accept -d 'Your word that what waits for a person is meant, such as a changed test or a regression'
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l no-reviewer -d 'Leave the configured reviewer out'
complete -c alfred -n "__fish_alfred_using_subcommand validate" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand validate" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand validate" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand validate" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand report" -l html -d 'Write one page that also holds the diff and the logs, and loads nothing' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand report" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand report" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand report" -l markdown -d 'Print Markdown, as for a pull request'
complete -c alfred -n "__fish_alfred_using_subcommand report" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand report" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand report" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand report" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand review" -l base -d 'What to compare with [default: the merge base with the base branch]' -r
complete -c alfred -n "__fish_alfred_using_subcommand review" -l stage -d 'Run the tests, and judge this stage of test-driven development' -r -f -a "red\t''
green\t''
refactor\t''"
complete -c alfred -n "__fish_alfred_using_subcommand review" -l input -d 'Take an orchestrator\'s request from FILE; - is stdin' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand review" -l task-id -d 'The task that a stage belongs to [default: the branch]' -r
complete -c alfred -n "__fish_alfred_using_subcommand review" -l plan -d 'Honour this plan\'s waivers [default: the one pinned on this branch]' -r
complete -c alfred -n "__fish_alfred_using_subcommand review" -l reviewer -d 'Have this preset (claude, codex, gemini, opencode) or command review' -r
complete -c alfred -n "__fish_alfred_using_subcommand review" -l junit -d 'Also write the result as JUnit XML' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand review" -l sarif -d 'Also write the findings as SARIF 2.1.0' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand review" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand review" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand review" -l staged -d 'Review what is staged'
complete -c alfred -n "__fish_alfred_using_subcommand review" -l all -d 'Review the whole tree, with the built-in rules only'
complete -c alfred -n "__fish_alfred_using_subcommand review" -l no-reviewer -d 'Leave the configured reviewer out'
complete -c alfred -n "__fish_alfred_using_subcommand review" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand review" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand review" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand review" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand explain" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand explain" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand explain" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand explain" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand explain" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand explain" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -f -a "upsert" -d 'Add a defect, or count it again'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -f -a "digest" -d 'The most frequent defects, as agents are told them'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -f -a "list" -d 'Every entry'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -f -a "remove" -d 'Remove an entry, and show it'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and not __fish_seen_subcommand_from upsert digest list remove help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from upsert" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from upsert" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from upsert" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from upsert" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from upsert" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from upsert" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from digest" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from digest" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from digest" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from digest" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from digest" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from digest" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from list" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from list" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from list" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from list" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from list" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from list" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from remove" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from remove" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from remove" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from remove" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from remove" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from remove" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "upsert" -d 'Add a defect, or count it again'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "digest" -d 'The most frequent defects, as agents are told them'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "list" -d 'Every entry'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "remove" -d 'Remove an entry, and show it'
complete -c alfred -n "__fish_alfred_using_subcommand ledger; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l verify -d 'Prove a change without a plan by this command; may be repeated [default: the project\'s tests]' -r
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l resolve -d 'Settle a conflict: ours is this branch, theirs the base, agent has the agent merge them' -r -f -a "ours\t''
theirs\t''
manual\t''
agent\t''"
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l agent -d 'The preset or command for --resolve agent [default: the configured one]' -r
complete -c alfred -n "__fish_alfred_using_subcommand merge" -s m -l message -d 'The message for the commit of what is not committed yet, and for --squash' -r
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l reviewer -d 'Have this preset (claude, codex, gemini, opencode) or command review' -r
complete -c alfred -n "__fish_alfred_using_subcommand merge" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l local -d 'Merge into the base branch here'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l pr -d 'Push, and open a pull request with the report as its body'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l review -d 'Review first, then offer the first two'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l keep -d 'Leave the branch as it is'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l squash -d 'Land one commit on the base branch here'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l accept -d 'Your word that the changed or weakened tests are meant, for a change without a plan'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l in-place -d 'Prove in this checkout instead of a clean worktree, while the base has not moved'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l no-reviewer -d 'Leave the configured reviewer out'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand merge" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -f -a "request" -d 'Make the briefing, post it, and ask the configured approver'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -f -a "approve" -d 'Approve the plan as it is now; a person\'s word'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -f -a "cancel" -d 'Take the approval back, at whatever stage the work is'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -f -a "status" -d 'Show the state, and who did what when'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -f -a "watch" -d 'Poll Slack for briefings, approvals and cancels'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and not __fish_seen_subcommand_from request approve cancel status watch help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from request" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from request" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from request" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from request" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from request" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from request" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from approve" -l by -d 'Who approves [default: git\'s user.name]' -r
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from approve" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from approve" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from approve" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from approve" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from approve" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from approve" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from cancel" -l reason -d 'Why' -r
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from cancel" -l by -d 'Who cancels [default: git\'s user.name]' -r
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from cancel" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from cancel" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from cancel" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from cancel" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from cancel" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from cancel" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from status" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from status" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from status" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from status" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from status" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from status" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from watch" -l agent -d 'The agent for --run [default: the configured one]' -r
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from watch" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from watch" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from watch" -l once -d 'Poll once and exit, for cron'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from watch" -l run -d 'Start `dev` on what gets approved'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from watch" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from watch" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from watch" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from watch" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "request" -d 'Make the briefing, post it, and ask the configured approver'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "approve" -d 'Approve the plan as it is now; a person\'s word'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "cancel" -d 'Take the approval back, at whatever stage the work is'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "status" -d 'Show the state, and who did what when'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "watch" -d 'Poll Slack for briefings, approvals and cancels'
complete -c alfred -n "__fish_alfred_using_subcommand gate; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c alfred -n "__fish_alfred_using_subcommand trust" -l junit -d 'Also write the result as JUnit XML' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand trust" -l sarif -d 'Also write the findings as SARIF 2.1.0' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand trust" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand trust" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand trust" -l strict -d 'Fail on warnings too'
complete -c alfred -n "__fish_alfred_using_subcommand trust" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand trust" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand trust" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand trust" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand status" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand status" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand status" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand status" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand status" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand status" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand log" -l plan -d 'The plan [default: the one logged last]' -r
complete -c alfred -n "__fish_alfred_using_subcommand log" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand log" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand log" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand log" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand log" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand log" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand clean" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand clean" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand clean" -l saved -d 'Also remove the refs and worktrees that hold unfinished work'
complete -c alfred -n "__fish_alfred_using_subcommand clean" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand clean" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand clean" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand clean" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand init" -l test -d 'The command that runs the tests [default: detected]' -r
complete -c alfred -n "__fish_alfred_using_subcommand init" -l agent -d 'The agent that `alfred dev` runs' -r -f -a "claude\t''
codex\t''
gemini\t''
opencode\t''"
complete -c alfred -n "__fish_alfred_using_subcommand init" -l host -d 'Also install the hooks and the skill for this host; may be repeated' -r -f -a "claude\t''
codex\t''
gemini\t''"
complete -c alfred -n "__fish_alfred_using_subcommand init" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand init" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand init" -l here -d 'Make this directory a project of its own, in a repository that holds several'
complete -c alfred -n "__fish_alfred_using_subcommand init" -l no-run -d 'Do not try the set-up, the tests and the linters in a copy'
complete -c alfred -n "__fish_alfred_using_subcommand init" -s y -l yes -d 'Ask nothing'
complete -c alfred -n "__fish_alfred_using_subcommand init" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand init" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand init" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand init" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand install" -l host -d 'The host; may be repeated [default: those in use here, else claude]' -r -f -a "claude\t''
codex\t''
gemini\t''"
complete -c alfred -n "__fish_alfred_using_subcommand install" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand install" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand install" -l user -d 'For all your projects, instead of this one'
complete -c alfred -n "__fish_alfred_using_subcommand install" -l dry-run -d 'Show what would change, and write nothing'
complete -c alfred -n "__fish_alfred_using_subcommand install" -l remove -d 'Undo it'
complete -c alfred -n "__fish_alfred_using_subcommand install" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand install" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand install" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand install" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand doctor" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand doctor" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand doctor" -l tests -d 'Also run the tests once in a copy, as a proof would'
complete -c alfred -n "__fish_alfred_using_subcommand doctor" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand doctor" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand doctor" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand hook" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand hook" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand hook" -l install -d 'At a session\'s start, add the hooks that are missing'
complete -c alfred -n "__fish_alfred_using_subcommand hook" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand hook" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand hook" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand hook" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand mcp" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand mcp" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand mcp" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand mcp" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand mcp" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand mcp" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand schema" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand schema" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand schema" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand schema" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand schema" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand schema" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand completions" -s C -d 'Run as if started in DIR' -r -F
complete -c alfred -n "__fish_alfred_using_subcommand completions" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c alfred -n "__fish_alfred_using_subcommand completions" -l json -d 'Print one JSON object, and never prompt'
complete -c alfred -n "__fish_alfred_using_subcommand completions" -s q -l quiet -d 'Say nothing unless something is wrong'
complete -c alfred -n "__fish_alfred_using_subcommand completions" -s v -l verbose -d 'Show every finding whole, and what agents are doing'
complete -c alfred -n "__fish_alfred_using_subcommand completions" -s h -l help -d 'Print help'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "prove" -d 'Show by experiment that a change does something, that its tests hold it, and that none was bent'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "try" -d 'Run test files on the base and on the change, in the sandbox, and show both results'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "do" -d 'Have the agent draft a plan for a request, show it, and run it'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "plan" -d 'Write and inspect plans'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "dev" -d 'Take plans through development and validation'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "checklist" -d 'The commands that a plan is judged by, and their proof'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "validate" -d 'Spec, done conditions, review and security: one verdict'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "report" -d 'Say what happened in a run, and what to look at before the merge'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "review" -d 'Review a change, or one TDD stage'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "explain" -d 'Say what a rule is for, show an example, and how to settle it'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "ledger" -d 'Defects that keep coming back'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "merge" -d 'Land what was validated, after proving the commit that would land'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "gate" -d 'Approval before work, and taking it back'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "trust" -d 'The five TRUST checks over the project'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "status" -d 'Where every active plan stands, and what to run next'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "log" -d 'Show prompts, agents\' output and verify output'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "clean" -d 'Remove alfred\'s idle worktrees, logs, caches and merged branches'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "init" -d 'Set this repository up, and write a short alfred.toml'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "install" -d 'Register the hooks, the MCP server and the skill with an agent\'s host'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "doctor" -d 'Check git, the settings, agents and hooks, and say how to fix each'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "hook" -d 'Answer one event of an agent\'s host, from stdin; always exits 0'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "mcp" -d 'Serve alfred\'s tools over the Model Context Protocol, on stdio'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "schema" -d 'Print the JSON Schema of a file or of a command\'s --json'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "completions" -d 'Print the completion script for a shell'
complete -c alfred -n "__fish_alfred_using_subcommand help; and not __fish_seen_subcommand_from prove try do plan dev checklist validate report review explain ledger merge gate trust status log clean init install doctor hook mcp schema completions help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from plan" -f -a "new" -d 'Start a plan; on a terminal, asks for what the flags leave out'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from plan" -f -a "check" -d 'Report what is wrong with a plan'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from plan" -f -a "ready" -d 'Check a plan, then move it from planning to in-progress'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from plan" -f -a "abandon" -d 'Close a plan without merging it; its work is kept under a ref'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from plan" -f -a "list" -d 'List every plan; active ones are starred'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from plan" -f -a "show" -d 'Show a plan as alfred reads it'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from plan" -f -a "import" -d 'Turn another tool\'s plan into an alfred plan'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from checklist" -f -a "init" -d 'Derive the items from the plan, and pin what the work is judged by'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from checklist" -f -a "show" -d 'Show the items and their states'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from checklist" -f -a "status" -d 'Exit 0 only if every item has passed on this very tree'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from checklist" -f -a "complete" -d 'Run one item; only exit 0 passes it'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from checklist" -f -a "verify" -d 'Run every item again, and take back passes that no longer hold'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from checklist" -f -a "attest" -d 'Vouch for a manual condition or step; a person\'s word'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "upsert" -d 'Add a defect, or count it again'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "digest" -d 'The most frequent defects, as agents are told them'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "list" -d 'Every entry'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from ledger" -f -a "remove" -d 'Remove an entry, and show it'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from gate" -f -a "request" -d 'Make the briefing, post it, and ask the configured approver'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from gate" -f -a "approve" -d 'Approve the plan as it is now; a person\'s word'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from gate" -f -a "cancel" -d 'Take the approval back, at whatever stage the work is'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from gate" -f -a "status" -d 'Show the state, and who did what when'
complete -c alfred -n "__fish_alfred_using_subcommand help; and __fish_seen_subcommand_from gate" -f -a "watch" -d 'Poll Slack for briefings, approvals and cancels'
complete -c alfred -a '(alfred __complete (commandline -opc)[2..] 2>/dev/null)'
