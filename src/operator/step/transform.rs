//! Rules that change items.

use super::stage;
use crate::error::{BoxError, Error};
use crate::protocol::{Operator, Shareable};

#[inline]
pub fn map<T: Send + 'static, U: Send + 'static>(mut f: impl FnMut(T) -> U + Shareable) -> impl Operator<T, Out = U> {
    stage(move |_| move |item| Ok(Some(f(item))))
}

#[inline]
pub fn try_map<T: Send + 'static, U: Send + 'static, E: Into<BoxError>>(
    mut f: impl FnMut(T) -> Result<U, E> + Shareable,
) -> impl Operator<T, Out = U> {
    stage(move |_| move |item| f(item).map(Some).map_err(Error::new))
}
