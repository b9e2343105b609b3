//! The examples of the docs and of the help do what they say.

use super::*;

/// A scratch folder that looks like a checkout to the examples.
fn checkout() -> Scratch {
    let folder = Scratch::new();
    folder.write("examples/jobs.jsonl", include_str!("../../examples/jobs.jsonl"));
    folder
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Runs each `$` line of a page's console blocks, and compares what it prints with the lines below it.
#[cfg(unix)]
fn follow(name: &str) {
    let (page, folder) = (std::fs::read_to_string(Path::new(ROOT).join(name)).unwrap(), checkout());
    let sessions = blocks(&page, "console");
    assert!(!sessions.is_empty(), "{name} has no examples");
    for step in sessions.iter().flat_map(|session| session.strip_prefix("$ ").unwrap().split("\n$ ")) {
        let end =
            step.match_indices('\n').map(|(at, _)| at).find(|&at| !step[..at].ends_with('\\')).unwrap_or(step.len());
        let (command, printed) = step.split_at(end);
        assert_eq!(folder.shell(command).ok().trim(), printed.trim(), "{name}: {command}");
    }
}

#[test]
#[cfg(unix)]
fn the_pages_show_what_is_printed() {
    ["README.md", "docs/jobs.md", "docs/tables.md", "docs/files.md", "docs/bulk.md"].into_iter().for_each(follow);
}

#[test]
#[cfg(unix)]
fn the_recipes_work() {
    follow("docs/recipes.md");
}

fn commands() -> Vec<String> {
    let help = run(&["--help"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    names.filter(|&name| name != "help").map(String::from).collect()
}

#[test]
fn the_example_in_each_help_runs() {
    let folder = checkout();
    folder.write("jobs.jsonl", [DET, DET].join("\n"));
    folder.write("datasets/one.jsonl", format!(r#"{{"job":{DET},"expect":5}}"#));
    (0..2).for_each(|shard| drop(folder.run(&format!("run jobs.jsonl --shard {shard}/2 -o {shard}.jsonl")).ok()));
    assert!(commands().len() > 30);
    for command in commands() {
        let help = run(&[&command, "--help"]).stdout;
        let example = help.split_once("Example:\n  modmill ").unwrap_or_else(|| panic!("{command} has no example")).1;
        // The probe's own test runs its example, which takes long.
        if command == "probe" {
            continue;
        }
        let quicker = if command == "bench" { "--backend cpu --repeat 1 --warmup 0" } else { "" };
        folder.run(&format!("{example} {quicker}")).ok();
    }
}

#[test]
fn the_manual_and_the_completions_name_every_command() {
    let manual = [include_str!("../../docs/jobs.md"), include_str!("../../docs/operations.md")].concat();
    let completions = run(&["completions", "fish"]).ok();
    for command in commands() {
        assert!(
            manual.contains(&format!("`{command}`")) || manual.contains(&format!("`modmill {command}")),
            "{command}"
        );
        assert!(completions.contains(&format!("-a \"{command}\"")), "{command}");
    }
}

#[test]
fn the_schema_takes_the_datasets_and_refuses_bad_jobs() {
    let folder = Scratch::new();
    let schema: Value = serde_json::from_str(&folder.run("schema").ok()).unwrap();
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("job.json", schema).unwrap();
    let job = compiler.compile("job.json", &mut schemas).unwrap();
    let is_valid = |value: &Value| schemas.validate(value, job).is_ok();
    let files = Path::new(ROOT).join("datasets").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for text in files
        .filter(|file| file.extension().is_some_and(|it| it == "jsonl"))
        .map(|file| std::fs::read_to_string(file).unwrap())
    {
        for case in text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            assert!(case["error_kind"].is_string() || is_valid(&case["job"]), "{case}");
        }
    }
    assert!(is_valid(&serde_json::from_str(DET).unwrap()));
    for (good, bad) in [("det", "dot"), ("matrix", "matrx"), ("[[1,2],[3,4]]", "[1]"), ("7", "[7]")] {
        assert!(!is_valid(&serde_json::from_str(&DET.replace(good, bad)).unwrap()), "{bad}");
    }
}

#[test]
fn the_example_batch_runs() {
    run(&["run", "examples/jobs.jsonl"]).ok();
}
