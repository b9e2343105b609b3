//! Devices that fail, hang or are missing.

use super::stand_in::*;
use crate::ErrorKind;
use crate::schedule::{Backend, Faults, Verify};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

#[test]
fn each_fault_is_retried_on_the_cpu() {
    let reported = ["out of memory", "the driver cut a shader's loops short"].map(Fault::Fail);
    for fault in [LOSS, Fault::DropResponse, Fault::Hang, Fault::Panic, CORRUPT].into_iter().chain(reported) {
        let mut machine = Machine::new(Fault::None, Some(fault));
        machine.gpu().faulty_groups = 1;
        let mut scheduler = machine.auto();
        let gpu_dropped = matches!(fault, Fault::Edit(_) | Fault::Panic);
        assert_eq!(answered_on_gpu(&mut scheduler, 1), 0, "{fault:?}");
        // A device that gave no wrong value gets another chance.
        assert_eq!(answered_on_gpu(&mut scheduler, 1), usize::from(!gpu_dropped), "{fault:?}");
        assert_eq!(
            (scheduler.faults(), machine.warnings().len()),
            (Faults { retried: 1, gpu_dropped }, 1),
            "{fault:?}"
        );
    }
}

#[test]
fn a_device_that_keeps_failing_is_dropped() {
    let machine = Machine::new(Fault::None, Some(LOSS));
    let mut scheduler = machine.auto();
    assert!((0..5).all(|_| answered_on_gpu(&mut scheduler, 1) == 0));
    assert_eq!(scheduler.faults(), Faults { retried: 3, gpu_dropped: true });
    assert_eq!((machine.gpus[0].log.openings.load(SeqCst), machine.warnings().len()), (3, 2));
}

#[test]
fn one_loss_counts_once_however_many_parts_were_queued() {
    let machine = Machine::new(Fault::None, Some(LOSS));
    let mut scheduler = machine.scheduler(Backend::Auto, Verify::Cross);
    checked_replies(&mut scheduler, &pool(), || (4..8).map(|order| det(7, order)).collect());
    assert_eq!(scheduler.faults(), Faults { retried: 4, gpu_dropped: false });
}

#[test]
fn without_a_gpu_auto_warns_once_and_retries_a_failed_certificate() {
    let mut machine = Machine::new(CORRUPT, None);
    machine.cpu.faulty_groups = 1;
    let mut scheduler = machine.auto();
    assert!((0..2).all(|_| answered_on_gpu(&mut scheduler, 1) == 0));
    assert_eq!((scheduler.faults().retried, machine.warnings().len()), (1, 1));
}

#[test]
fn a_device_that_fails_its_self_test_gets_no_work() {
    let mut machine = Machine::new(Fault::None, Some(CORRUPT));
    machine.gpu().spared_groups = 0;
    let mut scheduler = machine.auto();
    assert_eq!((answered_on_gpu(&mut scheduler, 1), scheduler.faults()), (0, Faults::default()));
    assert!(machine.warnings().len() == 1 && machine.warnings()[0].contains("self-test"));
}

#[test]
fn a_forced_gpu_does_not_fall_back() {
    for gpu in [None, Some(LOSS), Some(Fault::Hang)] {
        assert_all_fail(
            run(Backend::Gpu, Verify::Off, Fault::None, gpu, vec![det(7, 4), det(7, 5)]),
            ErrorKind::Device,
        );
    }
}

/// One whose driver hangs as it is loaded, and one whose driver hangs as its device is opened.
fn machines_that_never_open() -> [Machine; 2] {
    let mut machines = [(); 2].map(|()| Machine::new(Fault::None, Some(Fault::None)));
    machines[0].search_hook = hang;
    machines[1].gpu().opening_hook = Arc::new(hang);
    machines
}

/// It would count as hung only after a day, so a scheduler that waited for it would never end.
#[test]
fn a_driver_that_never_opens_does_not_hold_up_auto() {
    for machine in machines_that_never_open() {
        let mut scheduler = machine.auto();
        scheduler.offered_seconds = 1e9;
        for _ in 0..2 {
            checked_replies(&mut scheduler, &pool(), || vec![large()]);
            assert!(scheduler.gpus.is_started());
        }
    }
}

#[test]
fn a_driver_that_never_opens_is_given_up() {
    for mut machine in machines_that_never_open() {
        machine.opening_timeouts.hung = MOMENT;
        let forced = machine.scheduler(Backend::Gpu, Verify::Certify).run(&pool(), vec![det(7, 4)]);
        assert_all_fail(forced, ErrorKind::Device);

        let mut crossing = machine.scheduler(Backend::Auto, Verify::Cross);
        assert_eq!(checked_replies(&mut crossing, &pool(), || vec![det(7, 4)])[0].verified, Verify::Certify);
        assert_eq!(answered_on_gpu(&mut machine.auto(), 1), 0);
        assert_eq!(machine.warnings().iter().filter(|warning| warning.contains("hung")).count(), 2);
    }
}
