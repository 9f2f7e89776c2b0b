use crate::support::*;

const ALL: &str = "install --host claude,codex,gemini";

#[test]
fn installing_twice_changes_nothing_and_remove_gives_every_byte_back() {
    let project = Project::new();
    let settings = "{\n\t\"z\": 1,\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\n\t\t\t\t\"hooks\": []\n\t\t\t}\n\t\t]\n\t},\n\t\"a\": 2\n}\n";
    project
        .write(".claude/settings.json", settings)
        .write(".codex/config.toml", "# mine\nmodel = \"x\"\n")
        .commit();
    project.alfred(&format!("{ALL} --dry-run")).exits(0).says("would create .mcp.json");
    assert_eq!(project.sh("git status -s"), "");
    project.alfred(ALL).exits(0).says("/hooks in Codex");
    assert_eq!(project.json(ALL, 0)["changes"], serde_json::json!([]));
    assert!(
        project.read(".gemini/settings.json").contains("30000")
            && project.read(".agents/skills/alfred/SKILL.md").lines().count() < 150
    );
    project.read(".gemini/commands/alfred/act.toml").parse::<toml::Table>().unwrap();
    project.sh("alfred doctor && alfred install --remove --host codex && test -f .agents/skills/alfred/SKILL.md && alfred install --remove");
    assert_eq!(project.sh("git status -s; ls -A"), ".claude\n.codex\n.git\nREADME.md");
}

#[test]
fn settings_that_do_not_parse_stop_everything() {
    let project = Project::new();
    project
        .write(".gemini/settings.json", "{ // mine")
        .alfred(ALL)
        .exits(2)
        .says(".gemini/settings.json");
    assert_eq!(project.sh("git status -s; cat .gemini/*"), "?? .gemini/\n{ // mine");
}

#[test]
fn user_settings_go_home_and_a_lone_entry_adds_the_rest() {
    let project = Project::new();
    project.sh("cd / && alfred install --user --host claude && test -f ~/.claude.json -a -f ~/.claude/skills/alfred/SKILL.md");
    project.write(".claude/settings.json", r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "alfred hook --install"}]}]}}"#);
    project.alfred("doctor").exits(1).says("alfred install --host claude");
    let start =
        || project.feed("hook --install", r#"{"hook_event_name": "SessionStart"}"#).exits(0).stdout;
    assert!(start().contains("added its missing hooks"));
    assert_eq!(
        (
            start().contains("added its"),
            project.read(".claude/settings.json").matches("alfred hook").count()
        ),
        (false, 5)
    );
}

#[test]
fn init_detects_the_tests_and_doctor_says_how_to_mend() {
    let project = Project::new();
    assert_eq!(
        project
            .program("go", "")
            .program("npm", "")
            .write("go.mod", "")
            .write("package-lock.json", "")
            .json("init --agent codex --host gemini", 0)["test_command"],
        "go test ./..."
    );
    let written: serde_json::Value = toml::from_str(&project.read("alfred.toml")).unwrap();
    assert_eq!(written["dev"]["setup"], "npm ci");
    jsonschema::validate(&alfred::internals::schema(&["config".into()]).unwrap(), &written)
        .unwrap();
    project
        .edit(
            "alfred.toml",
            "\npreset = \"codex\"",
            "\npreset = \"codex\"\nprogram = \"/no/such/client\"",
        )
        .alfred("init")
        .exits(0)
        .says("kept");
    assert!(project.json("doctor", 1).to_string().contains("install it, or give its path"));
}

#[test]
#[ignore = "slow"]
fn every_command_that_the_skill_shows_runs() {
    let project = Project::new();
    project
        .write("test.sh", "test \"$(sh greet.sh you)\" = 'hello you'")
        .commit()
        .sh("alfred install");
    let skill = project.commit().read(".claude/skills/alfred/SKILL.md");
    let commands: Vec<&str> = skill
        .split("```sh\n")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().lines())
        .collect();
    assert!(commands.len() > 10);
    for command in commands {
        if command.contains("checklist complete") {
            project.write("greet.sh", "echo \"hello $1\"");
        }
        project.try_sh(command).exits(0).says("\"ok\":true");
    }
}

#[test]
fn comments_and_numbers_in_geminis_settings_stay() {
    let project = Project::new();
    let mine = "// mine\n{\n    \"ratio\": 1.50, /* why */\n    \"hooks\": {\n        // first\n        \"AfterAgent\": [\n            {\"hooks\": [{\"command\": \"say // done\"}]}\n        ]\n    }\n}\n";
    project.write(".gemini/settings.json", mine).alfred("install --host gemini").exits(0);
    let settings = project.read(".gemini/settings.json");
    for kept in
        ["// mine", "1.50, /* why */", "// first", "say // done", "alfred hook", "mcpServers"]
    {
        assert!(settings.contains(kept), "{settings}");
    }
    project.alfred("doctor").never_says("does not parse").never_says("some are missing");
    project.alfred("install --host gemini --remove").exits(0);
    assert_eq!(project.read(".gemini/settings.json"), mine);
    project.write(".claude/settings.json", mine).alfred("install --host claude").exits(2);
}

#[test]
fn a_codex_server_from_an_earlier_install_gets_its_variables() {
    let project = Project::new();
    project.write(".codex/config.toml", "[mcp_servers.alfred]\ncommand = \"my-alfred\"\n");
    project.alfred("install --host codex").exits(0);
    let settings = project.read(".codex/config.toml");
    assert!(settings.contains("my-alfred") && settings.contains("\"VIRTUAL_ENV\""), "{settings}");
}
