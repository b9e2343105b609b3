//! `modmill probe`, rehearsed on whatever adapter there is.

use super::*;

/// The files of the shaders that do users' work.
fn shader_names() -> Vec<String> {
    let mut names = Vec::new();
    for family in ["det", "grundy", "linear", "ntt", "product", "shift"] {
        for file in Path::new(ROOT).join("shaders").join(family).read_dir().unwrap() {
            let path = file.unwrap().path();
            if std::fs::read_to_string(&path).unwrap().contains("fn run(") {
                names.push(format!("{family}/{}", path.file_stem().unwrap().display()));
            }
        }
    }
    assert!(names.len() >= 20, "{names:?}");
    names
}

#[test]
fn checks_and_measures_every_shader() {
    let folder = Scratch::new();
    // A software adapter is done long before its time is up, and a card would use it.
    let seconds = if is_software() { 10_000 } else { 200 };
    let help = run(&["probe", "--help"]).ok();
    let example = help.split_once("Example:\n  modmill ").unwrap().1;
    let table = folder.run(&format!("{example} --backend gpu --seconds {seconds}")).ok();
    let report: Value = serde_json::from_str(&folder.read("probe.json")).unwrap();
    let list = |key: &str| report[key].as_array().unwrap();
    assert!(
        table.contains(report["adapter"]["name"].as_str().unwrap()) && table.contains(" passed, 0 failed"),
        "{table}"
    );
    assert!(report["checks"]["passed"].as_u64().unwrap() > 60 && report["checks"]["failed"] == 0, "{table}");
    assert_eq!(list("stages").iter().map(|stage| &stage["ending"]).collect::<Vec<_>>(), ["finished"; 8], "{table}");
    assert!(!is_software() || !table.contains("skipped"), "{table}");

    assert!(
        list("measures").len() == 12 && list("measures").iter().all(|measure| measure["value"].as_f64().unwrap() > 0.0)
    );
    for name in shader_names() {
        let is_of_file = |kernel: &Value| kernel["shader"].as_str().unwrap().split(',').next() == Some(&name);
        let is_timed = |kernel: &Value| is_of_file(kernel) && kernel["seconds"].as_f64().unwrap() > 0.0;
        assert!(list("kernels").iter().any(is_timed), "{name}: {table}");
    }
    assert!(list("variants").len() >= 8 && list("variants").iter().all(|variant| variant["seconds"].is_f64()));
    assert_eq!(list("variants").iter().filter(|variant| variant["fastest"] == true).count(), 4, "{table}");
    for row in &list("rows")[..3] {
        let runs = row["runs"].as_array().unwrap();
        let find = |backend: &str, verify: &str, warm: bool| {
            let is_it = |run: &&Value| run["backend"] == backend && run["verify"] == verify && run["warm"] == warm;
            runs.iter().find(is_it).unwrap_or_else(|| panic!("{backend}, {verify}, {warm}: {row}"))
        };
        for (verify, warm) in [("off", false), ("off", true), ("certify", false), ("certify", true)] {
            assert_eq!(find("gpu", verify, warm)["ran_on"], "gpu");
        }
        assert!(find("auto", "certify", false)["predicted"]["gpu_seconds"].as_f64().unwrap() > 0.0, "{row}");
        assert!(runs.iter().any(|run| run["backend"] == "cpu" && run["threads"] == 1) && row["agreed"] == true);
    }
}

#[test]
fn refuses_at_once_what_it_cannot_do() {
    let folder = Scratch::new();
    folder.write("kept", "precious");
    folder.run("probe --backend cpu").fails(2, "needs a GPU");
    folder.run("probe --backend gpu -o missing/probe.json").fails(2, "missing/probe.json");
    folder.run("probe --backend gpu -o missing/").fails(2, "folder");
    folder.run("probe --adapter nonesuch -o kept").fails(2, "no adapter matches");
    if is_software() {
        folder.run("probe -o kept").fails(2, "--backend gpu");
    }
    assert_eq!(folder.read("kept"), "precious");
}
