#![doc = "x"]
#![forbid(unsafe_code)]

mod error;
mod flux;
mod mono;
mod operator;
mod protocol;
mod scheduler;
mod sync;

pub use error::{BoxError, Error, ErrorKind, Result, ok};
pub use operator::end::Disposable;
pub use operator::source::Integer;
pub use protocol::{Boxed, Context, Flux, IntoFlux, Mono, Publisher, Shareable, Signal, SignalType};
pub use scheduler::{EventLoopBuilder, Scheduler};
