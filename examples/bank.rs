//! A bank service: a `dyn` repository on sqlx, transfers in a transaction, and errors that choose their status.
//!
//! A middleware puts each request's id in the `Context`, from where it reaches the call to a fraud service. The database
//! is SQLite, in memory unless `DATABASE_URL` names a file, as in `sqlite://bank.db?mode=rwc`.

use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use futures::TryStreamExt;
use monoflux::{BoxError, Context, ErrorHandlers, Flux, HttpServer, Mono, ResponseStatusError, Retry, RunningServer};
use monoflux::{Transactional, WebClient, flux, mono, ok};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::sqlite::{Sqlite, SqliteConnection, SqlitePool, SqlitePoolOptions};
use sqlx::{Transaction, query, query_as, query_scalar};
use std::sync::{Arc, mpsc};

#[derive(Debug, thiserror::Error)]
enum BankError {
    #[error("there is no account {0}")]
    NoSuchAccount(i64),
    #[error("the amount must be positive")]
    InvalidAmount,
    #[error("the account does not cover the amount")]
    InsufficientFunds { balance: i64 },
    #[error("the transfer was refused")]
    Refused,
}

fn problem(error: &BankError) -> ResponseStatusError {
    let answer = |status| ResponseStatusError::new(status, error.to_string());
    match error {
        BankError::NoSuchAccount(_) => answer(StatusCode::NOT_FOUND),
        BankError::InvalidAmount => answer(StatusCode::BAD_REQUEST),
        BankError::InsufficientFunds { balance } => answer(StatusCode::CONFLICT).with_member("balance", *balance),
        BankError::Refused => answer(StatusCode::FORBIDDEN),
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Transfer {
    from: i64,
    to: i64,
    amount: i64,
}

#[derive(Serialize)]
struct Entry {
    amount: i64,
    balance: i64,
}

trait Accounts: Send + Sync {
    fn entries(&self, account: i64) -> Flux<Entry>;

    /// Gives the payer's new balance.
    fn transfer(&self, transfer: Transfer) -> Mono<i64>;
}

struct SqlAccounts {
    pool: SqlitePool,
    transactional: Transactional<Transaction<'static, Sqlite>>,
}

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS accounts (id INTEGER PRIMARY KEY, balance INTEGER NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, account INTEGER, amount INTEGER, balance INTEGER) STRICT;
    INSERT OR IGNORE INTO accounts VALUES (1, 100), (2, 0);";

impl SqlAccounts {
    async fn open(url: &str) -> sqlx::Result<Self> {
        // SQLite has one writer at a time, and a database in memory lasts only as long as its connection.
        let options = SqlitePoolOptions::new().max_connections(1).idle_timeout(None).max_lifetime(None);
        let pool = options.connect(url).await?;
        sqlx::raw_sql(SCHEMA).execute(&pool).await?;
        let connections = pool.clone();
        let begin = mono! { Ok(connections.begin().await?) };
        Ok(Self { pool, transactional: Transactional::new(begin, Transaction::commit, Transaction::rollback) })
    }
}

impl Accounts for SqlAccounts {
    fn entries(&self, account: i64) -> Flux<Entry> {
        let pool = self.pool.clone();
        flux! {
            let found = query("SELECT 1 FROM accounts WHERE id = ?").bind(account).fetch_optional(&pool).await?;
            found.ok_or(BankError::NoSuchAccount(account))?;
            let select = query_as("SELECT amount, balance FROM entries WHERE account = ? ORDER BY id");
            let mut rows = select.bind(account).fetch(&pool);
            while let Some((amount, balance)) = rows.try_next().await? {
                yield Entry { amount, balance };
            }
        }
    }

    fn transfer(&self, Transfer { from, to, amount }: Transfer) -> Mono<i64> {
        self.transactional.run(async move |tx| {
            let balance = book(tx, from, -amount).await?;
            book(tx, to, amount).await?;
            ok(balance)
        })
    }
}

/// Gives the new balance.
async fn book(tx: &mut SqliteConnection, account: i64, amount: i64) -> Result<i64, BoxError> {
    let update = query_scalar("UPDATE accounts SET balance = balance + ? WHERE id = ? RETURNING balance");
    let balance: Option<i64> = update.bind(amount).bind(account).fetch_optional(&mut *tx).await?;
    let balance = balance.ok_or(BankError::NoSuchAccount(account))?;
    if balance < 0 {
        return Err(BankError::InsufficientFunds { balance: balance - amount }.into());
    }
    let insert = query("INSERT INTO entries (account, amount, balance) VALUES (?, ?, ?)");
    insert.bind(account).bind(amount).bind(balance).execute(tx).await?;
    Ok(balance)
}

#[derive(Clone)]
struct Bank {
    accounts: Arc<dyn Accounts>,
    fraud: WebClient,
}

impl Bank {
    fn transfer(self, transfer: Transfer) -> Mono<i64> {
        mono! {
            if transfer.amount <= 0 {
                Err(BankError::InvalidAmount)?;
            }
            let check = self.fraud.get("/limits/{account}").uri_var("account", transfer.from).retrieve();
            if transfer.amount > check.body_to_mono().retry_when(Retry::transient_http(1)).await? {
                Err(BankError::Refused)?;
            }
            Ok(self.accounts.transfer(transfer).await?)
        }
    }
}

const REQUEST_ID: &str = "x-request-id";

struct RequestId(HeaderValue);

async fn with_request_id(request: Request, next: Next) -> Response {
    let id = request.headers().get(REQUEST_ID).cloned().unwrap_or_else(|| fastrand::u64(..).into());
    Context::new().put(RequestId(id)).scope(next.run(request)).await
}

fn fraud_client(url: &str) -> monoflux::Result<WebClient> {
    let with_id = WebClient::builder().filter(|mut request, next| {
        if let Some(id) = request.context().get().map(|RequestId(id)| id.clone()) {
            request.headers_mut().insert(REQUEST_ID, id);
        }
        next.exchange(request)
    });
    with_id.base_url(url).no_proxy().build()
}

async fn transfer(State(bank): State<Bank>, Json(transfer): Json<Transfer>) -> Response {
    bank.transfer(transfer).map(|balance| json!({ "balance": balance })).into_json().await
}

async fn entries(State(bank): State<Bank>, Path(account): Path<i64>) -> Response {
    bank.accounts.entries(account).into_json().await
}

fn router(bank: Bank) -> Router {
    Router::new()
        .route("/transfers", post(transfer))
        .route("/accounts/{account}/entries", get(entries))
        .layer(ErrorHandlers::new().on(problem))
        .layer(middleware::from_fn(with_request_id))
        .with_state(bank)
}

/// Tells `seen` the id of each request. It allows transfers of up to 1,000, and fails for account 13.
fn fraud_service(seen: mpsc::Sender<HeaderValue>) -> Router {
    async fn limit(
        State(seen): State<mpsc::Sender<HeaderValue>>,
        Path(account): Path<i64>,
        request: HeaderMap,
    ) -> Result<Json<i64>, StatusCode> {
        let id = request.get(REQUEST_ID).ok_or(StatusCode::BAD_REQUEST)?;
        let _ = seen.send(id.clone());
        if account == 13 { Err(StatusCode::SERVICE_UNAVAILABLE) } else { Ok(Json(1000)) }
    }
    Router::new().route("/limits/{account}", get(limit)).with_state(seen)
}

/// Both services, and a customer of the bank.
struct Demo {
    client: WebClient,
    seen_by_fraud: mpsc::Receiver<HeaderValue>,
    _servers: [RunningServer; 2],
}

impl Demo {
    async fn start(database: &str) -> Result<Self, BoxError> {
        let url_of = |server: &RunningServer| format!("http://{}", server.local_addr());
        let (seen, seen_by_fraud) = mpsc::channel();
        let fraud = HttpServer::new(fraud_service(seen)).bind("127.0.0.1:0")?;
        let bank =
            Bank { accounts: Arc::new(SqlAccounts::open(database).await?), fraud: fraud_client(&url_of(&fraud))? };
        let bank = HttpServer::new(router(bank)).bind("127.0.0.1:0")?;
        let client = WebClient::builder().base_url(&url_of(&bank)).no_proxy().build()?;
        Ok(Self { client, seen_by_fraud, _servers: [fraud, bank] })
    }

    async fn transfer(&self, id: &str, from: i64, to: i64, amount: i64) -> monoflux::Result<(u16, Value)> {
        let request = self.client.post("/transfers").header(REQUEST_ID, id).body_value(Transfer { from, to, amount });
        let with_status = |response: monoflux::ClientResponse| {
            let status = response.status().as_u16();
            response.body_to_mono().map(move |body| (status, body))
        };
        request.exchange_to_mono(with_status).await
    }

    async fn entries(&self, account: i64) -> monoflux::Result<Value> {
        self.client.get("/accounts/{account}/entries").uri_var("account", account).retrieve().body_to_mono().await
    }
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let demo = Demo::start(&std::env::var("DATABASE_URL").unwrap_or("sqlite::memory:".into())).await?;
    for (id, from, to, amount) in [("a", 1, 2, 70), ("b", 1, 2, 70), ("c", 1, 9, 5), ("d", 1, 2, 5000), ("e", 13, 2, 5)]
    {
        let (status, body) = demo.transfer(id, from, to, amount).await?;
        println!("request {id}, {amount} from {from} to {to}: {status} {body}");
    }
    println!("the entries of account 1: {}", demo.entries(1).await?);
    println!("the fraud service saw the requests {:?}", Vec::from_iter(demo.seen_by_fraud.try_iter()));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn demo() -> Demo {
        Demo::start("sqlite::memory:").await.unwrap()
    }

    #[tokio::test]
    async fn a_transfer_is_booked_on_both_accounts_or_on_neither() {
        let demo = demo().await;
        assert_eq!(demo.transfer("a", 1, 9, 5).await.unwrap().0, 404, "it fails after the payer has been debited");
        assert_eq!(demo.transfer("b", 1, 2, 70).await.unwrap(), (200, json!({"balance": 30})));
        assert_eq!(demo.entries(1).await.unwrap(), json!([{"amount": -70, "balance": 30}]));
        assert_eq!(demo.entries(2).await.unwrap(), json!([{"amount": 70, "balance": 70}]));
    }

    #[tokio::test]
    async fn each_error_has_its_status() {
        let demo = demo().await;
        let (status, problem) = demo.transfer("a", 1, 2, 101).await.unwrap();
        assert_eq!((status, &problem["balance"]), (409, &json!(100)));
        for (from, amount, status) in [(1, 0, 400), (1, 5000, 403), (9, 5, 404), (13, 5, 502)] {
            assert_eq!(demo.transfer("b", from, 2, amount).await.unwrap().0, status);
        }
        let unknown = demo.entries(9).await.unwrap_err();
        assert_eq!(unknown.downcast_ref::<monoflux::ResponseError>().unwrap().status(), 404);
    }

    #[tokio::test]
    async fn concurrent_requests_keep_their_own_ids_and_never_overdraw() {
        let demo = demo().await;
        let ids = Vec::from_iter((10..30).map(|n| n.to_string()));
        let answers = futures::future::try_join_all(ids.iter().map(|id| demo.transfer(id, 1, 2, 10))).await.unwrap();
        let count = |wanted| answers.iter().filter(|(status, _)| *status == wanted).count();
        assert_eq!((count(200), count(409)), (10, 10));
        let mut seen = Vec::from_iter(demo.seen_by_fraud.try_iter());
        seen.sort();
        assert_eq!(seen, ids);
    }
}
