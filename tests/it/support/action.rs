//! Runs the steps of action.yml as GitHub's runner would, with directories for its cache and its artifacts.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Out, Project, SOURCE};

pub const JOB_TOKEN: &str = "the-jobs-own";

/// One job, on a fresh machine.
pub struct Job<'a> {
    project: &'a Project,
    home: PathBuf,
    contexts: Value,
    pub env: Vec<(String, String)>,
}

impl<'a> Job<'a> {
    /// `inputs` are those that the workflow gives.
    pub fn new(project: &'a Project, run: u64, name: &str, event: &Value, inputs: Value) -> Self {
        let home = project.outside("runner");
        project.sh("rm -rf ~/runner; mkdir -p ~/runner/temp ~/runner/work ~/caches ~/artifacts");
        project.write("../runner/event.json", &event.to_string());
        let env = [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_ACTION_PATH", SOURCE),
            ("GITHUB_EVENT_NAME", name),
            ("GITHUB_JOB", "prove"),
            ("GITHUB_REPOSITORY", "up/shop"),
            ("GITHUB_RUN_ATTEMPT", "1"),
            ("GITHUB_SERVER_URL", "http://github.localhost"),
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
        ];
        let paths = [
            ("GITHUB_EVENT_PATH", "event.json"),
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_PATH", "path"),
            ("GITHUB_STEP_SUMMARY", "summary"),
            ("RUNNER_TEMP", "temp"),
            ("XDG_CACHE_HOME", "cache"),
        ];
        let env = env.map(|(name, value)| (name.to_owned(), value.to_owned()));
        let paths =
            paths.map(|(name, path)| (name.to_owned(), home.join(path).display().to_string()));
        let github = json!({"event": event, "token": JOB_TOKEN, "run_id": run, "run_attempt": 1});
        let contexts =
            json!({"github": github, "inputs": inputs, "runner": {"temp": home.join("temp")}});
        Self { project, home, contexts, env: [&env[..], &paths[..]].concat() }
    }

    /// As `uses: up/alfred@REF` has it.
    pub fn of_ref(mut self, name: &str) -> Self {
        self.contexts["github"]["action_repository"] = "up/alfred".into();
        self.contexts["github"]["action_ref"] = name.into();
        self
    }

    /// As one of a matrix.
    pub fn in_matrix(mut self, index: u64) -> Self {
        self.contexts["strategy"]["job-index"] = index.into();
        self
    }

    /// As actions/checkout does: one commit, and no branch.
    pub fn check_out(self, name: &str) -> Self {
        self.project.sh(&format!(
            "cd ~/runner/work; git init -q; git remote add origin file://$HOME/remote.git
             git fetch -q --depth 1 origin {name}; git checkout -q --detach FETCH_HEAD"
        ));
        self
    }

    /// All that the steps print, and the exit code of the last one that ran.
    pub fn run(mut self) -> Out {
        let action = yaml("action.yml");
        for (name, input) in action["inputs"].as_object().unwrap() {
            if self.contexts["inputs"][name].is_null() {
                self.contexts["inputs"][name] = self.expand(&input["default"]).into();
            }
        }
        let mut all = Out { code: 0, stdout: String::new(), stderr: String::new() };
        for step in action["runs"]["steps"].as_array().unwrap() {
            if !step["if"].as_str().is_none_or(|condition| self.holds(condition)) {
                continue;
            }
            self.project.write("../runner/output", "");
            let script = step["run"].as_str().map_or_else(|| self.stand_in(step), str::to_owned);
            let variables = ["env", "with"].iter().flat_map(|key| step[key].as_object()).flatten();
            let variables =
                variables.map(|(name, value)| (name.replace('-', "_"), self.expand(value)));
            let mut command = self.project.command("bash");
            command.args(["-eo", "pipefail", "-c", &script]).envs(self.env.clone()).envs(variables);
            command
                .current_dir(self.home.join("work").join(self.expand(&step["working-directory"])));
            let out = Out::of(command.spawn().unwrap());
            (all.stdout, all.stderr) = (all.stdout + &out.stdout, all.stderr + &out.stderr);
            if out.code != 0 && step["continue-on-error"] != true {
                return Out { code: out.code, ..all };
            }
            if let Some(id) = step["id"].as_str() {
                self.contexts["steps"][id]["outputs"] = self.outputs();
            }
        }
        all
    }

    /// A script that does what one of GitHub's own actions would. Its inputs are variables.
    fn stand_in(&self, step: &Value) -> String {
        let artifacts = format!("~/artifacts/{}", self.contexts["github"]["run_id"]);
        match step["uses"].as_str().unwrap().split('@').next().unwrap() {
            "actions/cache/save" => "tar -cPf ~/caches/$key $(ls -d $path 2>/dev/null)".into(),
            "actions/cache/restore" => "found=$(ls -t ~/caches/${restore_keys:-$key}* 2>/dev/null | sed -n 1p) || exit 0
                tar -xPf $found; [ $found != ~/caches/$key ] || echo cache-hit=true >> $GITHUB_OUTPUT"
                .into(),
            "actions/upload-artifact" => format!("mkdir -p {artifacts}; cp -R $path {artifacts}/$name"),
            "actions/download-artifact" => "cp -R ~/artifacts/$run_id/$pattern $path".into(),
            other => panic!("no stand-in for {other}"),
        }
    }

    fn outputs(&self) -> Value {
        let form = regex::Regex::new(r"(?m)^([\w-]+)(?:=(.*)|<<END\n((?s:.*?))\nEND)$").unwrap();
        let text = self.project.read("../runner/output");
        let pairs = form
            .captures_iter(&text)
            .map(|it| it.extract())
            .map(|(_, [name, value])| (name, value));
        pairs.collect()
    }

    fn value(&self, path: &str) -> String {
        match path.split('.').fold(&self.contexts, |value, key| &value[key]) {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }

    fn expand(&self, text: &Value) -> String {
        let expression = regex::Regex::new(r"\$\{\{ (\S+) \}\}").unwrap();
        let text = text.as_str().unwrap_or_default();
        expression.replace_all(text, |found: &regex::Captures| self.value(&found[1])).into_owned()
    }

    fn holds(&self, condition: &str) -> bool {
        condition.split(" && ").all(|part| match part.split(' ').collect::<Vec<_>>()[..] {
            [path, sign @ ("==" | "!="), text] => {
                (self.value(path) == text.trim_matches('\'')) == (sign == "==")
            }
            _ => panic!("cannot evaluate {part}"),
        })
    }
}

/// One of this repository's files.
pub fn yaml(path: &str) -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(format!("{SOURCE}/{path}")).unwrap()).unwrap()
}
