//! Whole jobs with mutated fields.

use crate::{Engine, ErrorKind, Options};

fn assert_no_panic(jobs: Vec<String>) {
    let outcomes = Engine::new(Options { memory: Some(1 << 24), ..Options::default() }).unwrap().run_all(&jobs);
    let panicked = outcomes.iter().position(|outcome| {
        outcome.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Internal | ErrorKind::Verification))
    });
    assert_eq!(panicked.map(|at| &jobs[at]), None);
    assert!(outcomes.iter().flatten().count() > 100);
}

#[test]
fn mutated_games_are_played_or_refused() {
    let names = ["0.137", "4.3F", "subtract:1,3,4", "coin-offsets:1,2/3", "take-away:3", "coins:4"];
    let rules = r#"[{"for":"a=1..n-1 b=0,1","if":"2*a!=n","to":["a","n-a-b"]}]"#;
    let seeds: Vec<String> = names.iter().map(|name| format!("{name:?}")).chain([rules.into(), rules.into()]).collect();
    let job = |game: Vec<u8>| format!(r#"{{"op":"sg-table","len":7,"game":{}}}"#, String::from_utf8_lossy(&game));
    assert_no_panic(super::mutations(&seeds, 8000).map(job).collect());
}

#[test]
fn mutated_tables_are_answered_or_refused() {
    let seeds = [
        r#"{"op":"det","for":"n=0..2 m=2,7","mod":"$m","matrix":{"for":"i=1..n j=1..n","formula":"C(i+j,j)/1"}}"#,
        r#"{"op":"nim","for":"x=0..2","heaps":["$x","$(x+1)"],"pick":"move[0..1]"}"#,
        r#"{"op":"pgf","factors":{"for":"i=1..2 j=0..i","formula":"1/(i+1)"},"pick":"tail[1..][0]"}"#,
    ];
    assert_no_panic(super::mutations(&seeds, 8000).map(|job| String::from_utf8_lossy(&job).into()).collect());
}

#[test]
fn mutated_series_are_expanded_or_refused() {
    let seeds = [
        "(1-sqrt(1-4*x))/(2*x)",
        "x*euler(y)+integral(y^2)/2",
        "compose(a,revert(x-x^2))^-3",
        "exp(diff(x^2*log(1+x*a)))",
        "prod(d|6,1/(1-a[1]*x^d))",
        "sum(d|len,if(d>1,x^d/(1-x^d),y*x))",
    ];
    let job = |(index, formula): (usize, Vec<u8>)| {
        let modulus = [None, Some(12), Some(998_244_353)][index % 3];
        let formula = String::from_utf8_lossy(&formula);
        serde_json::json!({"op": "series", "formula": formula, "len": 6, "mod": modulus, "let": {"a": [1, 2, 3]}})
            .to_string()
    };
    assert_no_panic(super::mutations(&seeds, 6000).enumerate().map(job).collect());
}
