//! For tests of what a whole process shares, such as rayon's global pool.

const IS_ALONE: &str = "MODMILL_TEST_IS_ALONE";

/// Runs the test of this full name again in a process of its own, where `body` is called and must pass.
pub fn alone(name: &str, body: impl FnOnce()) {
    if std::env::var_os(IS_ALONE).is_some() {
        return body();
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command.args(["--exact", name]).env(IS_ALONE, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains(" 1 passed"), "{printed}");
}
