//! Filters, and the transport replaced.

use crate::helpers::*;
use monoflux::http::{Response, StatusCode};
use monoflux::{ClientResponse, ErrorKind, Flux, Mono, ResponseError, Scheduler, WebClient, filters};

#[test]
fn filters_nest_in_order_see_the_defaults_and_run_for_each_attempt() {
    let log = Log::new();
    let noting = |name: &'static str| {
        let note = log.pusher();
        move |request: monoflux::ClientRequest, next: monoflux::ExchangeFunction| {
            note(format!("{name} {:?} {:?}", request.headers()["x-app"], request.attribute::<u8>().unwrap()));
            let note = note.clone();
            next.exchange(request).do_on_next(move |_| note(format!("/{name}")))
        }
    };
    let builder = Server::answering(500, "text/plain", "").builder().filter(noting("a")).filter(noting("b"));
    let client = builder.default_header("x-app", "x").build().unwrap();
    failure(client.get("/").attribute(7_u8).retrieve().body_to_text().retry(1));
    assert_eq!(log.all(), [r#"a "x" 7"#, r#"b "x" 7"#, "/b", "/a"].repeat(2));
}

#[test]
fn a_filter_reads_the_context_of_its_own_subscription() {
    let server =
        Server::start(|request, socket| respond_with(socket, 200, "", header_values(request, "x-id").concat()));
    let client = server.builder().filter(|mut request, next| {
        let id = *request.context().get::<i32>().unwrap();
        request.headers_mut().insert("x-id", id.into());
        next.exchange(request)
    });
    let call = client.build().unwrap().get("/").retrieve().body_to_mono::<i32>().subscribe_on(Scheduler::parallel());
    let calls = Flux::range(0, 8)
        .flat_map(move |id| call.clone().context_write(move |context| context.put(id)).map(move |seen| (id, seen)));
    let answers = all(calls);
    assert!(answers.len() == 8 && answers.iter().all(|(id, seen)| id == seen), "{answers:?}");
}

#[test]
fn a_filter_can_send_again_with_one_connection() {
    let server = Server::start(|request, socket| {
        respond_with(socket, if request.head.contains("Bearer new") { 200 } else { 401 }, "", &request.body)
    });
    let renewing = server.builder().max_connections(1).filter(|mut request, next| {
        next.exchange(request.clone()).flat_map(move |response| {
            request.headers_mut().insert("authorization", "Bearer new".parse().unwrap());
            if response.status() == 401 { next.exchange(request) } else { Mono::just(response) }
        })
    });
    assert_eq!(one(renewing.build().unwrap().post("/").body_value(7).retrieve().body_to_mono::<i32>()), 7);
}

#[test]
fn a_replaced_body_gets_its_own_length() {
    let server = Server::json("");
    let signing = server.builder().filter(|mut request, next| {
        request.set_body([request.body_bytes().unwrap(), &b".signed"[..]].concat());
        next.exchange(request)
    });
    one(signing.build().unwrap().post("/").header("content-length", 1).body_text("a").retrieve().to_bodiless_entity());
    assert_eq!(server.requests.all()[0].body, "a.signed");
}

#[test]
fn the_stock_filters_authenticate_fail_and_limit() {
    let server = Server::json("[1,2,3,4]");
    let with = |builder: monoflux::WebClientBuilder| builder.build().unwrap().get("/");
    one(with(server.builder().filter(filters::basic_auth("a", "b"))).retrieve().body_to_text());
    assert_eq!(header_values(&server.requests.all()[0], "authorization"), ["Basic YTpi"]);
    let refusing = with(server.builder().filter(filters::status_error(|status| status == 200, |_| "too good")));
    assert_eq!(failure(refusing.exchange_to_mono(Mono::just)).to_string(), "too good");
    let limited = |bytes| {
        collect(with(server.builder().filter(filters::limit_response_size(bytes))).retrieve().body_to_flux::<i32>())
    };
    assert!(limited(9).1.is_none());
    let (items, error) = limited(5);
    assert!(items == [1, 2] && error.unwrap().to_string().contains("`limit_response_size`"));
}

#[test]
fn a_stand_in_transport_gets_the_request_and_its_responses_are_treated_as_real() {
    let client = WebClient::builder().max_in_memory_size(8).exchange_function(|request| {
        Mono::just(match request.url().path() {
            "/echo" => ClientResponse::new(StatusCode::OK).with_body(request.body()),
            _ => Response::builder().status(404).body("missing").unwrap().into(),
        })
    });
    let client = client.base_url("http://shop").build().unwrap();
    let echo = client.post("/echo").body_flux(Flux::range(1, 5)).retrieve();
    assert_eq!(all(echo.clone().body_to_flux::<i32>()), [1, 2, 3, 4, 5]);
    assert_eq!(failure(echo.body_to_text()).kind(), ErrorKind::Limit);
    let error = failure(client.get("/other").retrieve().body_to_text());
    assert_eq!(error.to_string(), "GET http://shop/other answered 404 Not Found");
    assert_eq!(error.downcast_ref::<ResponseError>().unwrap().body_text(), "missing");
}
