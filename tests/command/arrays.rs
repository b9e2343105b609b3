//! The arrays that `let` names: from jobs, flags, files and layouts.

use super::*;

#[test]
fn every_kind_of_expression_reads_them() {
    let folder = Scratch::new();
    folder.write("a.txt", "5\n1/2\n7\n");
    folder.write("m.csv", "1, 2\n3, 4\n");
    folder.write("b1.txt", "10 20");
    folder.write("b2.txt", "30 40");
    for (args, printed) in [
        ("eval --let a=@a.txt --let m=@m.csv --formula 'a[1]*m[1][0]+a[m[0][1]]'", "17/2"),
        (r#"eval --let '{"r": [[1],[2,3],[]]}' --formula r[1][1]"#, "3"),
        ("eval --let size=[2,1] --for 'i=0..1 k=1..size[i]' --formula k", "1 2\n1"),
        ("eval --let 'b=@b$n.txt' --for n=1..2 --formula b[1]", "20 40"),
        ("eval --let primes=[5,7] --for i=0..1 --mod '$(primes[i])' --formula 11", "1 4"),
        (
            r#"eval --let a=[1,2] --let 'b={"for":"i=0..1","formula":"3*a[i]"}' --for n=0..b[0] --formula n+b[1]"#,
            "6 7 8 9",
        ),
        (r#"det --let a=[1,2,4] --matrix '{"for":"i=0..2 j=0..2","formula":"a[i]^j"}'"#, "6"),
        (r#"sg-table --let s=[2] --len 5 --pick values --game '[{"if":"n>=s[0]","to":["n-s[0]"]}]'"#, "0 0 1 1 0"),
        ("series --let f=@a.txt --formula f^2 --len 3", "25 5 281/4"),
        // These entries are far too long to keep. The answer follows from Wilson's theorem.
        (
            r#"eval --let 'f={"for":"i=0..10^7+18","formula":"i!"}' --formula 'f[10^7+18]+(f[4]>23)*5' --mod 10000019"#,
            "4",
        ),
        (r#"interpolate --values '{"for":"i=0..2","formula":"(i+1)*101^(10^9)+i^2"}' --mod 101"#, "0 0 1"),
    ] {
        assert_eq!(folder.run(args).ok().trim_end(), printed, "{args}");
    }
}

#[test]
fn a_layout_names_those_that_are_no_fields() {
    for (args, input, printed) in [
        ("series --layout 'len f[len]' --formula 1/f", "3\n1 -1 -1\n", "1 1 2\n"),
        (
            "eval --layout 't {n (w v)[n]}[t]' --let c=[10] --formula 'c[0]*sum(i=0..n-1, w[i]*v[i])'",
            "2 1 2 3 2 1 1 2 2",
            "60\n50\n",
        ),
        ("eval --layout 'n g:digits[n][n]' --for i=0..n-1 --formula g[i][0]", "2 12 34", "1 3\n"),
        ("recurrence --layout 'd from values[d] coefficients[d]' --mod 100", "2 12 0 1 1 1", "44\n"),
    ] {
        assert_eq!(finish(&mut Scratch::new().command(args), input).ok(), printed, "{args}");
    }
    Scratch::new().run("eval --layout 'n a[n]' --formula n").fails(2, "no expression uses `a`");
    Scratch::new().run("det --layout 'n matirx[n][n]'").fails(2, "did you mean `matrix`");
}

#[test]
fn faults_name_the_array() {
    for (job, words) in [
        (r#""let":{"a":[1,2]},"formula":"a[2]""#, "a: the index is 2, and must be from 0 to 1"),
        (r#""let":{"a":[]},"formula":"a[0][0]""#, "a: the index is 0, and the list is empty"),
        (r#""let":{"a":[[1]]},"formula":"a[0]""#, "a: it takes 2 indices, not 1"),
        (r#""let":{"a":[1]},"formula":"a+1""#, "`a` is an array"),
        (r#""let":{"size":[1]},"formula":"sise[0]""#, "did you mean `size`"),
        (r#""let":{"a b":[1]},"formula":"1""#, "`a b` is not a name"),
        (r#""let":[1],"formula":"1""#, "let: expected names"),
        (r#""let":{"a":["x"]},"formula":"1""#, "let: a: "),
        (r#""let":{"a":["$n"]},"for":"n=1..a[0]","formula":"1""#, "not known yet"),
    ] {
        let result = finish(&mut Scratch::new().command("run -"), format!(r#"{{"op":"eval",{job}}}"#)).exits_with(1);
        assert!(result.contains(words), "{job}: {result}");
    }
}

#[test]
fn their_files_count_for_later_jobs_and_for_resuming() {
    let folder = Scratch::new();
    folder.write("f.txt", "1 -1");
    let jobs = [
        r#"{"op":"series","let":{"f":{"file":"f.txt"}},"formula":"1/f","len":9,"output":"terms.npy"}"#,
        r#"{"op":"guess","values":{"file":"terms.npy"},"len":2,"from":10,"pick":"terms"}"#,
        r#"{"op":"eval","let":{"t":{"file":"terms.npy"}},"for":"i=7..8","formula":"t[i]"}"#,
    ];
    folder.write("jobs", jobs.join("\n"));
    folder.run("run jobs -o out").ok();
    assert!(folder.results("out")[2].contains(r#"["1","1"]"#));
    folder.run("run jobs -o out --resume").ok();
    folder.write("f.txt", "1 -2");
    folder.run("run jobs -o out --force").ok();
    assert!(
        folder.results("out")[1].contains(r#"["1024","2048"]"#)
            && folder.results("out")[2].contains(r#"["128","256"]"#)
    );
    let fingerprint = |folder: &Scratch| {
        serde_json::from_str::<Value>(folder.read("out").lines().next().unwrap()).unwrap()["meta"]["job"].clone()
    };
    let before = fingerprint(&folder);
    folder.write("f.txt", "1 -3");
    folder.run("run jobs -o out --force").ok();
    assert_ne!(fingerprint(&folder), before);
}

#[test]
fn the_steps_of_an_exponential_stay_on_the_device() {
    let series =
        r#"series --let 'f={"random":{"shape":[5000],"seed":1}}' --formula 'exp(x*f)' --len 5000 --mod 998244353"#;
    let [on_gpu] = Scratch::new().run(&format!("{series} --backend gpu --verify off --json")).json_lines(0);
    let [on_cpu] = Scratch::new().run(&format!("{series} --backend cpu --json")).json_lines(0);
    assert_eq!((&on_gpu["value"], &on_cpu["meta"]["verified"]), (&on_cpu["value"], &"certify".into()));
    let counters = &on_gpu["meta"]["gpu"];
    assert!(
        counters["readbacks"].as_u64().unwrap() <= 2 && counters["bytes_down"].as_u64().unwrap() < 21_000,
        "{counters}"
    );
}
