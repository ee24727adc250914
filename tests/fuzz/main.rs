//! The parsers on seeded random input. `.ci/fuzz` runs the same checks under libFuzzer.

mod json;
mod marbles;
#[allow(dead_code, reason = "other test binaries use the rest")]
#[path = "../main/support/mod.rs"]
mod support;
mod uri;

use monoflux::ErrorKind;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

fn values() -> impl Strategy<Value = Value> {
    let text = || r#"(?s)([\[\]{}",:\\ ]|.){0,6}"#;
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-999..999).prop_map(|n| json!(f64::from(n) / 8.0)),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        let members = vec((text(), inner.clone()), 0..4).prop_map(Value::from_iter);
        prop_oneof![vec(inner, 0..4).prop_map(Value::from), members]
    })
}

fn document(items: &[Value], as_array: bool, pretty: bool) -> Vec<u8> {
    let write = |value: &Value| if pretty { format!("{value:#}\r\n") } else { format!("{value}\n") };
    if as_array { write(&json!(items)).into() } else { items.iter().map(write).collect::<String>().into() }
}

/// Text made of what has a meaning in a URL or a template.
fn uri_text() -> impl Strategy<Value = String> {
    r"(\{a\}|\{b\}|\.\.?|%2[eEfF]|[/?#&=%+@:;{}\\ \t]|x|\PC){0,6}"
}

proptest! {
    #![proptest_config(support::seeded(1500))]

    #[test]
    fn the_splitter_agrees_with_serde_json_on_whole_and_damaged_documents(
        items in vec(values(), 0..5),
        (as_array, pretty, limit, sizes) in (any::<bool>(), any::<bool>(), any::<u8>(), [0..40_u8, 0..40]),
        damage in vec((any::<Index>(), 0..3, select(&b"[]{}\",:\\ \n0-.ex\xff"[..])), 0..3),
    ) {
        let mut body = document(&items, as_array, pretty);
        for (place, how, byte) in &damage {
            let at = place.index(body.len() + 1);
            match how {
                0 => body.insert(at, *byte),
                1 if at < body.len() => body[at] = *byte,
                _ if at < body.len() => drop(body.remove(at)),
                _ => {}
            }
        }
        json::check(&[&[u8::from(!as_array), limit], &sizes, &body[..]].concat());
    }

    #[test]
    fn an_array_that_is_cut_anywhere_gives_its_first_elements_and_then_fails(
        items in vec(values(), 0..5),
        (pretty, size, place) in (any::<bool>(), 1..40_usize, any::<Index>()),
    ) {
        let body = document(&items, true, pretty);
        let kept = 1 + place.index(body.trim_ascii_end().len() - 1);
        let (found, error) = json::split(&body[..kept], true, usize::MAX, [size; 2]);
        prop_assert!(items.starts_with(&found));
        prop_assert_eq!(error, Some(ErrorKind::Truncated));
    }

    #[test]
    fn a_value_in_a_uri_template_stays_text(
        (base, start) in (0..3_u8, select(&["", "/", "http://other/"][..])),
        (template, a, b) in (uri_text(), uri_text(), uri_text()),
    ) {
        let texts = [format!("{start}{template}"), a, b].map(String::into_bytes);
        uri::check(&[vec![base], texts.join(&uri::SEPARATOR)].concat());
    }

    #[test]
    fn a_marble_diagram_plays_as_drawn_or_is_refused(diagram in r"([-a-c ]|\([-a-c|#]{0,3}\)|\PC){0,6}[()|#]?[-a]?") {
        marbles::check(diagram.as_bytes());
    }
}

#[test]
fn an_empty_value_does_not_turn_a_path_into_the_url_of_another_server() {
    uri::check(b"\0http:{a}//other/x");
}
