//! Every operator with each kind of item, size and end, ranked by its cost over the nearest futures or tokio-stream
//! equivalent, or over `map` where there is none. See `docs/performance.md`.
//!
//! All of it takes long to compile. `SWEEP=buffer,zip_with` and `SWEEP_ITEMS=u64` compile only a part, and the
//! arguments are the sizes to run.

mod flux;
mod items;
mod mono;
mod ranking;
mod timing;

use futures::Stream;
use items::{Item, Large};
use monoflux::{Flux, Publisher};
use timing::Sweep;

/// Whether `name` is in a list with commas. No list stands for all names.
const fn is_listed(list: Option<&str>, name: &str) -> bool {
    let Some(list) = list else { return true };
    let (list, name) = (list.as_bytes(), name.as_bytes());
    let (mut at, mut matched, mut is_same) = (0, 0, true);
    while at <= list.len() {
        if at < list.len() && list[at] != b',' {
            is_same = is_same && matched < name.len() && name[matched] == list[at];
            matched += 1;
        } else if is_same && matched == name.len() {
            return true;
        } else {
            (matched, is_same) = (0, true);
        }
        at += 1;
    }
    false
}

fn many<X: Item>(count: u64) -> Flux<X, impl Publisher<X>> {
    Flux::range(0, count).map(X::new)
}

fn streamed<X: Item>(count: u64) -> impl Stream<Item = X> + Send + Unpin {
    futures::stream::iter((0..count).map(X::new))
}

/// A case is `name(arguments).more()` for a method of the upstream, or `name = expression`; then `=>` and its
/// equivalent, if it has one.
macro_rules! cases {
    ($type:ident, $up:ident = $upstream:expr, $peer:ident = $peer_upstream:expr, $count:ident;
        $($name:ident $(($($argument:tt)*) $(.$more:ident($($rest:tt)*))*)? $(= $whole:expr)? $(=> $equivalent:expr)?;)*
    ) => {
        #[allow(unused_variables, reason = "a source has no upstream")]
        pub fn run<X: Item>(sweep: &mut Sweep) {
            $(if const { is_listed(option_env!("SWEEP"), stringify!($name)) } {
                let ours = timing::$type(|$count| {
                    let $up = $upstream;
                    $($up.$name($($argument)*)$(.$more($($rest)*))*)? $($whole)?
                });
                let theirs = [$(timing::peer(|$count| {
                    let $peer = $peer_upstream;
                    $equivalent
                }))?];
                sweep.time(stringify!($type), stringify!($name), X::NAME, &ours, theirs.first());
            })*
        }
    };
}
use cases;

fn run<X: Item>(sweep: &mut Sweep) {
    flux::run::<X>(sweep);
    mono::run::<X>(sweep);
}

fn main() {
    let sizes: Vec<u64> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let mut sweep = Sweep::of_sizes(if sizes.is_empty() { vec![1, 100, 1_000_000] } else { sizes });
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let _inside = runtime.enter();
    const ITEMS: Option<&str> = option_env!("SWEEP_ITEMS");
    if const { is_listed(ITEMS, u64::NAME) } {
        run::<u64>(&mut sweep);
    }
    if const { is_listed(ITEMS, String::NAME) } {
        run::<String>(&mut sweep);
    }
    if const { is_listed(ITEMS, Large::NAME) } {
        run::<Large>(&mut sweep);
    }
    ranking::report(&sweep.cells);
    assert!(sweep.disagreements.is_empty(), "the results differ: {:#?}", sweep.disagreements);
}
