//! Turns the signals that end a program into a flag, so that children are stopped first.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Once};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Holds the number of a signal that asked alfred to stop, or 0.
pub fn flag() -> Arc<AtomicUsize> {
    RECEIVED.clone()
}

/// Called once there is something to clean up. Until then a signal just ends alfred, which is
/// safe because every write is atomic.
pub fn catch() {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| {
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            let _ = signal_hook::flag::register_usize(signal, flag(), signal as usize);
        }
    });
}

/// A prompt reads Ctrl-C as a key, so no signal comes.
pub fn pressed_ctrl_c() {
    RECEIVED.store(SIGINT as usize, Ordering::Relaxed);
}

/// Ends as git does when the reader of its output has gone.
pub fn die_of_closed_pipe() {
    let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGPIPE);
}
