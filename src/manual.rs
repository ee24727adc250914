//! Guides to what no single method explains.

// The first definition of a link wins, so these replace the pages' own, which point to files.
macro_rules! page {
    ($name:ident, $file:literal) => {
        /// [laws]: crate::manual::laws
        /// [with async Rust]: crate::manual::with_async
        /// [threads]: crate::manual::threads
        /// [hot streams]: crate::manual::hot_streams
        /// [default limits]: crate::manual::reliability#default-limits
        #[doc = include_str!(concat!("../docs/", $file))]
        pub mod $name {}
    };
}

page!(operators, "operators.md");
page!(with_async, "async.md");
page!(from_reactor, "from-reactor.md");
page!(laws, "laws.md");
page!(mistakes, "mistakes.md");
page!(threads, "threads.md");
page!(hot_streams, "hot-streams.md");
#[cfg(any(not(doctest), all(feature = "client", feature = "axum")))]
page!(http, "web.md");
page!(reliability, "reliability.md");

#[cfg(doctest)]
page!(readme, "../README.md");
