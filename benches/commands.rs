//! Whole commands, from start to exit, on generated files.
//!
//! `cargo bench --bench commands -- WORD` runs the rows whose names contain the word. Memory needs GNU time.

use npyz::WriterBuilder;
use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const P: u64 = 998_244_353;
const GNU_TIME: &str = "/usr/bin/time";
const DERANGEMENTS: &str =
    r#"binomial --form at-most --mod 1e9+7 --values '{"for":"i=0..10^6","formula":"i!"}' -o d.npy"#;
/// Its product with nothing leaves only the reading.
const READING: &str = "convolve --a @input --b [] --mod 998244353 --threads 1";

macro_rules! orders_to_500 {
    ($threads:literal) => {
        concat!(
            r#"det --for n=1..500 --mod 998244353 --matrix '{"random":{"shape":["$n","$n"],"seed":1}}' --threads "#,
            $threads
        )
    };
}
const RANDOM_8192: &str = r#"det --mod 998244353 --matrix '{"random":{"shape":[8192,8192],"seed":1}}'"#;

/// A name, the number of runs, the arguments, and what writes the file `input`, which is also stdin.
type Row = (&'static str, usize, &'static str, fn(&mut dyn Write) -> Result<()>);

const ROWS: &[Row] = &[
    ("10^6 determinants of order 4", 3, "run input -o results --force", |out| small_jobs(out, 1_000_000)),
    ("10^7 determinants of order 4", 1, "run input -o results --force", |out| small_jobs(out, 10_000_000)),
    ("orders 1 to 500, one thread", 5, orders_to_500!(1), |_| Ok(())),
    ("orders 1 to 500, two threads", 5, orders_to_500!(2), |_| Ok(())),
    ("order 8192, random", 1, RANDOM_8192, |_| Ok(())),
    ("order 8192, from .npy", 1, "det --mod 998244353 --matrix @input", |out| npy_matrix(out, 8192)),
    ("derangements to 10^6", 5, DERANGEMENTS, |_| Ok(())),
    ("necklaces to 10^6", 3, "polya --for n=1..10^6 --group cyclic:$n --colors 2 --mod 1e9+7 -o n.txt", |_| Ok(())),
    ("every 10^7-th factorial to 10^9", 3, "eval --for n=0..10^9:10^7 --formula n! --mod 1e9+7", |_| Ok(())),
    ("layout: order 500", 20, "det --layout 'n matrix[n][n]' --mod 998244353 --threads 1", |out| {
        writeln!(out, "500").and_then(|()| numbers(out, 500, 500, " "))
    }),
    ("layout: 2^19 by 2^19", 20, "convolve --layout 'n m a[n] b[m]' --mod 998244353 --threads 1", |out| {
        writeln!(out, "524288 524288").and_then(|()| numbers(out, 2, 1 << 19, " "))
    }),
    ("text: a row of 10^6", 10, READING, |out| numbers(out, 1, 1_000_000, " ")),
    ("text: a row of 10^7", 10, READING, |out| numbers(out, 1, 10_000_000, " ")),
    ("text: 10^7 with commas", 5, READING, |out| numbers(out, 1, 10_000_000, ",")),
    ("text: a column of 10^7", 5, READING, |out| numbers(out, 10_000_000, 1, "")),
];

fn main() -> Result<()> {
    let word = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    println!("{:<34} {:>10} {:>10} {:>10} {:>10}", "", "best, s", "median, s", "input MB/s", "peak MB");
    for &(name, runs, args, write) in ROWS.iter().filter(|(name, ..)| name.contains(&word)) {
        let folder = tempfile::tempdir()?;
        let input = folder.path().join("input");
        let mut file = BufWriter::new(File::create(&input)?);
        write(&mut file)?;
        file.into_inner()?.sync_all()?;
        let run = |wrapper: &[&str]| {
            let mut words = wrapper.iter().chain([&env!("CARGO_BIN_EXE_modmill")]);
            let mut command = Command::new(words.next().expect("there is a program"));
            command.args(words).args(shlex::split(args).expect("its quotes match")).current_dir(&folder);
            command
                .stdin(File::open(&input)?)
                .stdout(File::create(folder.path().join("stdout"))?)
                .stderr(Stdio::null());
            let started = Instant::now();
            assert!(command.status()?.success(), "{name} failed");
            Ok(started.elapsed().as_secs_f64())
        };
        let measured =
            Path::new(GNU_TIME).exists().then(|| run(&[GNU_TIME, "--format=%M", "--output=peak"])).transpose()?;
        let mut times = measured
            .into_iter()
            .map(Ok)
            .chain(std::iter::repeat_with(|| run(&[])))
            .take(runs)
            .collect::<Result<Vec<f64>>>()?;
        times.sort_by(f64::total_cmp);
        let kibibytes =
            std::fs::read_to_string(folder.path().join("peak")).ok().and_then(|text| text.trim().parse().ok());
        let (rate, peak) = (input.metadata()?.len() as f64 / 1e6 / times[0], kibibytes.unwrap_or(f64::NAN) * 1.024e-3);
        println!("{name:<34} {:>10.4} {:>10.4} {rate:>10.0} {peak:>10.0}", times[0], times[runs / 2]);
    }
    Ok(())
}

fn numbers(out: &mut dyn Write, rows: usize, cols: usize, separator: &str) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    (1..=rows * cols)
        .try_for_each(|at| write!(out, "{}{}", random.u64(..P), if at % cols == 0 { "\n" } else { separator }))
}

fn small_jobs(out: &mut dyn Write, count: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut matrix = || serde_json::to_string(&[[(); 4]; 4].map(|row| row.map(|()| random.u64(..P))));
    (0..count).try_for_each(|_| writeln!(out, r#"{{"op":"det","mod":{P},"matrix":{}}}"#, matrix()?))
}

/// Of 64-bit integers, as NumPy makes them by default.
fn npy_matrix(out: &mut dyn Write, order: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(&[order, order]).writer(out).begin_nd()?;
    writer.extend((0..order * order).map(|_| random.i64(0..P as i64)))?;
    writer.finish()
}
