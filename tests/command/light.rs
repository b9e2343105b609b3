//! Light jobs run as they are parsed. Their results must still be in order, and the same as by any other way.

use super::Scratch;
use serde_json::json;

#[test]
fn light_jobs_keep_their_places_among_others() {
    let scratch = Scratch::new();
    // Long runs of light jobs, which span windows, with a few jobs that are not light or that fail.
    let job = |n: u64| match n % 700 {
        100 => json!({"op": "eval", "formula": format!("6*{n}")}),
        300 => json!({"op": "det", "mod": 1_000_003, "matrix": [[n, 0]]}),
        500 => json!({"op": "det", "mod": 1_000_003, "for": "k=6", "matrix": [[n, 1], [0, "$k"]]}),
        odd if odd % 2 == 1 => json!({"op": "convolve", "mod": 1_000_003, "a": [n], "b": [6], "pick": "[0]"}),
        _ => json!({"op": "det", "mod": 1_000_000, "matrix": [[n, 0, 0], [1, 0, -2], [5, 3, 1]]}),
    };
    scratch.write("jobs", (0..9000).map(|n| format!("{}\n", job(n))).collect::<String>());
    let run = scratch.run("run jobs --backend cpu --threads 3");
    let results = run.results();
    assert_eq!((run.status, results.len()), (1, 9000));
    for (result, n) in results.iter().zip(0u64..) {
        assert_eq!(result["id"], (n + 1).to_string());
        match n % 700 {
            100 => assert_eq!(result["value"], (6 * n).to_string()),
            300 => assert_eq!(result["error"]["message"], format!("line {}: matrix is 1 x 2, not square", n + 1)),
            500 => assert_eq!(result["value"], json!([6 * n])),
            _ => assert!(result["value"] == 6 * n && result["meta"]["verified"] == "certify", "{result}"),
        }
    }
    // A resumed run finds each fingerprint again.
    scratch.write("results", &run.stdout);
    assert!(scratch.run("run jobs -o results --resume").stderr.contains("9000 kept from before"));
}
