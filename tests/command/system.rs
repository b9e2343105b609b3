//! Signals, and file systems that are not like a local disk.

use super::*;
use std::io::BufRead;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

/// Returns once the command has answered a job, and so watches for signals.
fn start_answering(command: &mut Command) -> Child {
    let mut child = command.spawn().unwrap();
    answer_a_job(&mut child);
    child
}

fn answer_a_job(child: &mut Child) {
    writeln!(child.stdin.as_mut().unwrap(), "{DET}").unwrap();
    let mut line = String::new();
    std::io::BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(line.contains("\"value\":5"), "{line}");
}

fn send(signal: &str, child: &Child) {
    Scratch::new().shell(&format!("kill -{signal} {}", child.id())).ok();
}

#[test]
fn it_dies_of_the_signal_that_stops_it() {
    for (name, number) in [("INT", libc::SIGINT), ("TERM", libc::SIGTERM)] {
        let mut child = start_answering(interruptible(&mut modmill(&["run", "-"])));
        let _input_stays_open = child.stdin.take();
        send(name, &child);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
    }
}

#[test]
fn an_ignored_interrupt_stays_ignored() {
    let script = "trap '' INT; exec \"$0\" run -";
    let mut child = start_answering(&mut piped("sh", &["-c", script, env!("CARGO_BIN_EXE_modmill")]));
    send("INT", &child);
    answer_a_job(&mut child);
    assert!(child.wait().unwrap().success());
}

/// Stands between the command and the C library. Syncs and locks fail with the codes in `SYNC_ERROR` and `LOCK_ERROR`,
/// renames and syncs are told on stdout, and a lock is mandatory: only a descriptor that holds it may read the file.
const FILE_SYSTEM: &str = r#"
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
static struct stat locked;
static int fail_with(const char* variable) {
    if (!getenv(variable)) return 0;
    errno = atoi(getenv(variable));
    return -1;
}
static bool holds_lock(int fd) {
    char text[1000] = {};
    sprintf(text, "/proc/self/fdinfo/%d", fd);
    int info = open(text, O_RDONLY);
    syscall(SYS_read, info, text, sizeof text - 1);
    close(info);
    return strstr(text, "lock:");
}
extern "C" int fsync(int fd) {
    struct stat file;
    fstat(fd, &file);
    dprintf(1, S_ISDIR(file.st_mode) ? "sync-folder " : "sync-file ");
    return fail_with("SYNC_ERROR");
}
extern "C" int fdatasync(int fd) { return fsync(fd); }
extern "C" int rename(const char* from, const char* to) noexcept {
    dprintf(1, "rename ");
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
extern "C" int flock(int fd, int how) noexcept {
    if (how & LOCK_EX && !getenv("LOCK_ERROR")) fstat(fd, &locked);
    return fail_with("LOCK_ERROR") ? -1 : syscall(SYS_flock, fd, how);
}
extern "C" ssize_t read(int fd, void* buffer, size_t len) {
    struct stat file;
    fstat(fd, &file);
    if (locked.st_ino && file.st_ino == locked.st_ino && file.st_dev == locked.st_dev && !holds_lock(fd)) {
        errno = EACCES;
        return -1;
    }
    return syscall(SYS_read, fd, buffer, len);
}
"#;

fn on_odd_file_system() -> Scratch {
    let folder = Scratch::new();
    folder.write("odd.cpp", FILE_SYSTEM);
    folder.shell("c++ -U_FORTIFY_SOURCE -shared -fPIC odd.cpp -o odd.so").ok();
    folder
}

#[test]
fn a_file_is_synced_before_its_rename_and_its_folder_after() {
    let folder = on_odd_file_system();
    let calls = folder.shell("LD_PRELOAD=./odd.so modmill eval --formula 7 -o t.txt --backend cpu").ok();
    assert!(calls.starts_with("sync-file rename sync-folder "), "{calls}");
    let failing = format!("SYNC_ERROR={} LD_PRELOAD=./odd.so modmill eval --formula 8 -o t.txt", libc::EIO);
    folder.shell(&failing).exits_with(2);
    assert_eq!(folder.read("t.txt"), "7\n");
}

#[test]
fn a_run_is_repaired_with_mandatory_locks_no_locks_or_no_sync() {
    let folder = on_odd_file_system();
    folder.write("jobs", [r#"{"op":"det","matrix":{"file":"m"},"output":"t.txt"}"#, DET].join("\n"));
    let no_sync = [libc::EINVAL, libc::ENOSYS, libc::EOPNOTSUPP].map(|code| format!("SYNC_ERROR={code}"));
    let no_locks = [libc::ENOLCK, libc::ENOSYS].map(|code| format!("LOCK_ERROR={code}"));
    for fault in [String::new()].iter().chain(&no_sync).chain(&no_locks) {
        let resume = format!("{fault} LD_PRELOAD=./odd.so modmill run jobs -o out --resume >/dev/null");
        folder.shell(&format!("rm -f m out; echo old >t.txt; {resume}")).reports(1, "2 jobs, 1 failed");
        folder.shell(&format!("echo 5 >m; {resume}")).reports(0, "2 jobs, 0 failed, 1 kept");
        assert_eq!(folder.read("t.txt"), "5\n");
    }
}
