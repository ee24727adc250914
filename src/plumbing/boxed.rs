//! Recipes with their types erased.

use super::{BoxSource, Publisher, Scope, Subscribed};
use crate::depth::{Level, MAX_DEPTH, Nested, nested};
use crate::error::{Error, ErrorKind, Result};
use crate::sync::Mutex;
use std::any::Any;
use std::sync::Arc;

/// The recipe of a plain `Flux<T>` or `Mono<T>`. Where the compiler expects it, call `boxed()`.
pub struct Boxed<T>(Recipe<T>);

/// The simplest recipes stand inline, since operators such as `flat_map` make one per item.
enum Recipe<T> {
    Just(Mutex<T>, fn(&T) -> T),
    Empty,
    Never,
    Failed(Error),
    Erased(Nested<Arc<dyn ErasedPublisher<T>>>),
}

impl<T: Send + 'static> Boxed<T> {
    pub(crate) fn new(publisher: impl Publisher<T>) -> Self {
        Self(Recipe::Erased(Nested::new(Arc::new(publisher))))
    }

    #[inline]
    pub(crate) fn just(value: T) -> Self
    where
        T: Clone,
    {
        Self(Recipe::Just(Mutex::new(value), T::clone))
    }

    #[inline]
    pub(crate) fn empty() -> Self {
        Self(Recipe::Empty)
    }

    #[inline]
    pub(crate) fn never() -> Self {
        Self(Recipe::Never)
    }

    #[inline]
    pub(crate) fn failed(error: Error) -> Self {
        Self(Recipe::Failed(error))
    }

    /// The recipe that was boxed, if it is a `P`.
    pub(crate) fn downcast<P: Publisher<T>>(self) -> Result<P, Self> {
        match self.0 {
            Recipe::Erased(erased) if (&**erased as &dyn Any).is::<P>() => {
                let any: Arc<dyn Any + Send + Sync> = erased.into_inner();
                Ok(Arc::unwrap_or_clone(any.downcast().expect("the type was checked")))
            }
            other => Err(Self(other)),
        }
    }
}

impl<T> Clone for Boxed<T> {
    fn clone(&self) -> Self {
        Self(match &self.0 {
            Recipe::Just(value, clone) => Recipe::Just(Mutex::new(clone(&value.lock())), *clone),
            Recipe::Empty => Recipe::Empty,
            Recipe::Never => Recipe::Never,
            Recipe::Failed(error) => Recipe::Failed(error.clone()),
            Recipe::Erased(erased) => Recipe::Erased(erased.clone()),
        })
    }
}

impl<T: Send + 'static> Publisher<T> for Boxed<T> {
    type Source = BoxSource<T>;

    #[inline(always)]
    fn subscribe(self, scope: &mut Scope<'_>) -> BoxSource<T> {
        // Taken apart and rebuilt, so that a ready value does not share the memory that a call returns in.
        let started = match self.0 {
            Recipe::Just(value, _) => return BoxSource::Ready(Some(value.into_inner())),
            Recipe::Empty => return BoxSource::Ready(None),
            Recipe::Never => BoxSource::never(),
            Recipe::Failed(error) => BoxSource::failed(error),
            Recipe::Erased(erased) => subscribe_erased(erased.into_inner(), scope),
        };
        match started {
            BoxSource::Ready(item) => BoxSource::Ready(item),
            BoxSource::Erased(source) => BoxSource::Erased(source),
        }
    }

    fn announce(&self, scope: &mut Scope<'_>) {
        if let Recipe::Erased(erased) = &self.0 {
            nested(|| erased.announce_erased(scope));
        }
    }

    #[inline]
    fn is_constant(&self) -> bool {
        !matches!(self.0, Recipe::Erased(_))
    }

    #[inline]
    fn subscribe_boxed(self, _: &mut Scope<'_>) -> Subscribed<T> {
        Subscribed::Instead(self)
    }

    #[inline]
    fn into_boxed(self) -> Self {
        self
    }
}

fn subscribe_erased<T: Send + 'static>(mut recipe: Arc<dyn ErasedPublisher<T>>, scope: &mut Scope<'_>) -> BoxSource<T> {
    let level = Level::enter();
    if level.is_too_deep() {
        return BoxSource::failed(too_deep());
    }
    level.run(|| {
        loop {
            match recipe.subscribe_erased(scope) {
                Subscribed::Source(source) => return source,
                Subscribed::Instead(Boxed(Recipe::Erased(next))) => recipe = next.into_inner(),
                Subscribed::Instead(simple) => return simple.subscribe(scope),
            }
        }
    })
}

#[cold]
fn too_deep() -> Error {
    let why = format!(
        "the pipeline is nested more than {MAX_DEPTH} levels deep; make the recursive call its last step, or join a \
         list of sources with `concat`, `merge` or `zip_all` instead of folding it"
    );
    Error::of_kind(ErrorKind::TooDeep, why)
}

trait ErasedPublisher<T>: Any + Send + Sync {
    fn subscribe_erased(self: Arc<Self>, scope: &mut Scope<'_>) -> Subscribed<T>;
    fn announce_erased(&self, scope: &mut Scope<'_>);
}

impl<T: Send + 'static, P: Publisher<T>> ErasedPublisher<T> for P {
    fn subscribe_erased(self: Arc<Self>, scope: &mut Scope<'_>) -> Subscribed<T> {
        Arc::unwrap_or_clone(self).subscribe_boxed(scope)
    }

    fn announce_erased(&self, scope: &mut Scope<'_>) {
        self.announce(scope);
    }
}
