//! A project of one module, `app.py`, and one file of unittest tests.

use super::Project;

pub const UNITTEST: &str = "python3 -m unittest";
const IMPORTS: &str = "import os, shutil, socket, subprocess, tempfile, time\n";

pub fn indent(text: &str, width: usize) -> String {
    alfred::internals::indent(text, &" ".repeat(width))
}

/// One test method.
pub fn test(name: &str, body: &str) -> String {
    format!("\n    def test_{name}(self):\n{}\n", indent(body, 8))
}

/// All is committed on main, and the branch `work` is checked out.
pub fn python_project(code: &str, tests: &str, settings: &str) -> Project {
    let project = Project::new();
    let head = format!("{IMPORTS}import unittest, app\n\nclass App(unittest.TestCase):");
    project
        .write("app.py", &format!("{IMPORTS}\n{code}"))
        .write("test_app.py", &(head + tests))
        .write(".gitignore", "__pycache__\nout\n*.db\n")
        .write("alfred.toml", &format!("[test]\ncommand = '{UNITTEST}'\n{settings}\n"))
        .commit()
        .sh("git switch -qc work");
    project
}

impl Project {
    pub fn add_tests(&self, tests: &str) -> &Self {
        self.write("test_app.py", &(self.read("test_app.py") + tests))
    }
}
