use crate::error::{Error, ok};
use crate::mono::{AnyMono, ZipMonos, outcome};
use crate::plumbing::{Flux, IntoFlux, Publisher};

/// A tuple of 2 to 8 `Flux`es or `Mono`s; see [`Flux::zip`].
pub trait Zip {
    /// The tuple of their items.
    type Item: Send + 'static;

    #[doc(hidden)]
    fn zip(self) -> Flux<Self::Item, impl Publisher<Self::Item>>;
}

/// `$nested` is the pattern of the items of repeated `zip_with`.
macro_rules! zip_tuples {
    ($($nested:pat => $first:ident: $First:ident $(, $rest:ident: $Rest:ident)+;)+) => {$(
        impl<$First: IntoFlux $(, $Rest: IntoFlux)+> Zip for ($First $(, $Rest)+) {
            type Item = ($First::Item $(, $Rest::Item)+);

            #[inline]
            fn zip(self) -> Flux<Self::Item, impl Publisher<Self::Item>> {
                let ($first $(, $rest)+) = self;
                $first.into_flux()$(.zip_with($rest))+.map(|$nested| ($first $(, $rest)+))
            }
        }

        impl<$First: AnyMono $(, $Rest: AnyMono)+> ZipMonos for ($First $(, $Rest)+) {
            #[inline]
            fn zip_delay_error(self) -> Flux<Self::Item> {
                let ($first $(, $rest)+) = self;
                let outcomes = Zip::zip((outcome($first) $(, outcome($rest))+));
                let values = outcomes.try_map(|($first $(, $rest)+)| {
                    let errors = [$first.as_ref().err() $(, $rest.as_ref().err())+];
                    Error::all_of(errors.into_iter().flatten().cloned().collect())?;
                    ok((|| Some(($first.ok()?? $(, $rest.ok()??)+)))())
                });
                values.filter_map(|values| values).boxed()
            }
        }
    )+};
}

zip_tuples! {
    (a, b) => a: A, b: B;
    ((a, b), c) => a: A, b: B, c: C;
    (((a, b), c), d) => a: A, b: B, c: C, d: D;
    ((((a, b), c), d), e) => a: A, b: B, c: C, d: D, e: E;
    (((((a, b), c), d), e), f) => a: A, b: B, c: C, d: D, e: E, f: F;
    ((((((a, b), c), d), e), f), g) => a: A, b: B, c: C, d: D, e: E, f: F, g: G;
    (((((((a, b), c), d), e), f), g), h) => a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H;
}

impl<T: Send + 'static> Flux<T> {
    /// Emits tuples of one item from each of 2 to 8 sources, until one runs out; see [`zip_with`](Flux::zip_with).
    ///
    /// ```
    /// # use monoflux::*;
    /// let rows = Flux::zip((Flux::range(1, 9), Flux::from_iter(['a', 'b']), Flux::from_iter([true, false])));
    /// assert_eq!(rows.collect_list().block()?, [(1, 'a', true), (2, 'b', false)]);
    /// # ok(())
    /// ```
    #[inline]
    pub fn zip(sources: impl Zip<Item = T>) -> Flux<T, impl Publisher<T>> {
        sources.zip()
    }
}
