//! The `modmill` command, as users run it. These are one program, so that they share the cores.

mod basics;
mod bench;
mod contests;
mod drivers;
mod manual;
mod probe;
#[cfg(unix)]
mod reading;
#[cfg(unix)]
mod resume;
mod shards;
mod simd;
#[cfg(target_os = "linux")]
mod slurm;
mod tables;

use serde_json::Value;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const DET: &str = r#"{"op":"det","mod":7,"matrix":[[1,2],[3,4]]}"#;
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn results(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Its stdout, if it succeeded.
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    fn fails(self, status: i32, words: &str) {
        assert!(
            self.status == status && self.stdout.is_empty() && self.stderr.contains(words),
            "{}: {}{}",
            self.status,
            self.stdout,
            self.stderr
        );
    }
}

fn piped(program: &str, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

fn modmill(args: &[&str]) -> Command {
    piped(env!("CARGO_BIN_EXE_modmill"), args)
}

fn finish(command: &mut Command, stdin: impl AsRef<[u8]>) -> Run {
    let mut child = command
        .spawn()
        .unwrap_or_else(|cause| panic!("{command:?}: {cause}; scripts/test installs what the tests need"));
    let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref().to_vec());
    // A command that refuses its arguments reads nothing.
    std::thread::spawn(move || pipe.write_all(&stdin));
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn run_in(folder: &Path, args: &[&str]) -> Run {
    finish(modmill(args).current_dir(folder), "")
}

/// Whether all adapters are.
fn is_software() -> bool {
    let devices = run(&["devices"]).ok();
    devices.lines().filter(|line| line.contains("kind:")).all(|line| line.contains("software"))
}

fn run(args: &[&str]) -> Run {
    run_in(Path::new(ROOT), args)
}

/// A folder of one test's own.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The arguments are split as a shell would.
    fn command(&self, args: &str) -> Command {
        let mut command = modmill(&[]);
        command.args(shlex::split(args).unwrap()).current_dir(self.0.path());
        command
    }

    fn run(&self, args: &str) -> Run {
        finish(&mut self.command(args), "")
    }

    /// With `modmill` on the path.
    fn shell(&self, script: &str) -> Run {
        let folder = Path::new(env!("CARGO_BIN_EXE_modmill")).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        finish(piped("sh", &["-ec", script]).env("PATH", path).current_dir(self.0.path()), "")
    }

    /// The lines of a result file without their `meta`.
    #[track_caller]
    fn results(&self, name: &str) -> Vec<String> {
        self.read(name).lines().map(|line| line.rsplit_once(",\"meta\":").unwrap().0.into()).collect()
    }
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(300), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
