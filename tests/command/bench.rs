//! `modmill bench`.

use super::*;

#[test]
fn times_both_backends_along_a_size_axis() {
    let folder = Scratch::new();
    let sized = r#"{"id":"<a&b>","op":"det","for":"n=2,8","mod":7,"matrix":{"random":{"shape":["$n","$n"],"seed":1}}}"#;
    folder.write("jobs", [sized, r#"{"op":"nim","heaps":[1]}"#].join("\n"));
    let [report] = folder.run("bench jobs --json --repeat 3 --warmup 1 --svg chart.svg").json_lines(0);
    let adapter = report["adapter"]["name"].as_str().unwrap();
    assert!(run(&["devices"]).ok().contains(&format!(": {adapter}\n")), "{adapter}");
    let [small, large, no_kernel] = &report["rows"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(small["id"], "<a&b> n=2");
    assert_eq!(large["size"], 8.0);
    assert_eq!(no_kernel.get("gpu"), Some(&Value::Null));
    for row in [small, large] {
        let figure = |side: &str, key: &str| row[side][key].as_f64().unwrap();
        assert_eq!(row["agreed"], true, "{row}");
        assert!(figure("gpu", "transfer_seconds") > 0.0 && figure("cpu", "throughput") > 0.0, "{row}");
        // It is null on a device without timestamps.
        let kernel_seconds = row["gpu"].get("kernel_seconds").unwrap();
        assert!(kernel_seconds.is_null() || kernel_seconds.as_f64().unwrap() > 0.0, "{row}");
        assert!(figure("gpu", "min_seconds") <= figure("gpu", "median_seconds") && figure("gpu", "min_seconds") > 0.0);
    }
    assert!(small["gpu"]["setup_seconds"].as_f64().unwrap() > 0.0 && report["crossovers"][0]["series"] == "<a&b>");
    folder
        .shell("python3 -c \"import xml.dom.minidom as x; assert '&lt;a&amp;b' in x.parse('chart.svg').toxml()\"")
        .ok();
}

#[test]
fn the_quick_suite_covers_the_three_families() {
    let table = run(&["bench", "--quick", "--backend", "cpu", "--repeat", "1", "--warmup", "0"]).ok();
    assert!(
        ["det n=512", "inversion n=4096", "sweep-of-64-games len=128"].iter().all(|row| table.contains(row)),
        "{table}"
    );
}
