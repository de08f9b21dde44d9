//! The life of one connection: handshake, then admit and answer each request.

use std::convert::Infallible;
use std::error::Error;
use std::sync::Arc;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::Watcher;
use rustls::pki_types::CertificateDer;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tracing::{debug, error};

use super::auth::Checker;
use super::config::WebConfig;
use super::connections::{Connection, Phase};
use super::settings::Settings;

/// Calls of the handler at one time, over all addresses.
const MAX_HANDLERS: usize = 4;
/// Bounds each connection's buffer, with room for a long path in a query.
const MAX_HEAD_BYTES: usize = 64 * 1024;

const CLOSE: (HeaderName, &str) = (CONNECTION, "close");
const CHALLENGE: (HeaderName, &str) = (WWW_AUTHENTICATE, r#"Basic realm="exporter", charset="UTF-8""#);

type Handler = Box<dyn Fn(&Parts) -> Response<Bytes> + Send + Sync>;
type Failure = Box<dyn Error + Send + Sync>;

/// What all connections share.
pub(super) struct Service {
    config: WebConfig,
    checker: Checker,
    handler: Arc<Handler>,
    handlers: Arc<Semaphore>,
}

/// A connection after its handshake.
struct Client {
    connection: Arc<Connection>,
    /// The certificates that it showed, or `None` without TLS.
    chain: Option<Vec<CertificateDer<'static>>>,
}

impl Service {
    pub fn new(config: WebConfig, handler: Handler) -> Self {
        Self {
            config,
            checker: Checker::default(),
            handler: Arc::new(handler),
            handlers: Arc::new(Semaphore::new(MAX_HANDLERS)),
        }
    }

    pub async fn serve(self: Arc<Self>, stream: TcpStream, connection: Arc<Connection>, shutdown: Watcher) {
        let peer = stream.peer_addr().ok().map(tracing::field::display);
        // Anyone can cause these, so they must not fill the log by default.
        if let Err(error) = self.open(stream, connection, shutdown).await {
            debug!(peer, %error, "connection failed");
        }
    }

    async fn open(&self, stream: TcpStream, connection: Arc<Connection>, shutdown: Watcher) -> Result<(), Failure> {
        stream.set_nodelay(true)?;
        let mut client = Client { connection, chain: None };
        let settings = self.config.refreshed().await;
        let Some(tls) = &settings.tls else {
            return self.converse(stream, &client, shutdown).await;
        };
        let stream = tls.acceptor.accept(stream).await?;
        let (_, session) = stream.get_ref();
        client.chain = Some(session.peer_certificates().unwrap_or_default().to_vec());
        self.converse(stream, &client, shutdown).await
    }

    async fn converse(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
        client: &Client,
        shutdown: Watcher,
    ) -> Result<(), Failure> {
        let service = service_fn(|request: Request<Incoming>| async move {
            client.connection.enter(Phase::Queued);
            let settings = self.config.refreshed().await;
            let mut response = self.answer(request.into_parts().0, client, &settings).await;
            response.headers_mut().extend(settings.headers.clone());
            client.connection.enter(Phase::Answered);
            Ok::<_, Infallible>(response.map(Full::new))
        });
        let http = http1::Builder::new()
            // `Connections` keeps the deadlines, which also cover handshakes and writes.
            .header_read_timeout(None)
            .max_buf_size(MAX_HEAD_BYTES)
            .max_header_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), service);
        Ok(shutdown.watch(http).await?)
    }

    async fn answer(&self, request: Parts, client: &Client, settings: &Settings) -> Response<Bytes> {
        if let Some(tls) = &settings.tls
            && !client.chain.as_ref().is_some_and(|chain| tls.admits(chain))
        {
            return refusal(StatusCode::FORBIDDEN, CLOSE);
        }
        if let Some(users) = &settings.users {
            let accepted = match users.attempt(&request.headers) {
                Some(attempt) => self.checker.accepts(attempt, &client.connection).await,
                None => false,
            };
            if !accepted {
                return refusal(StatusCode::UNAUTHORIZED, CHALLENGE);
            }
        }
        let _turn = client.connection.request_turn().await;
        self.call_handler(request).await.unwrap_or_else(|error| {
            error!(%error, "a request failed");
            refusal(StatusCode::INTERNAL_SERVER_ERROR, CLOSE)
        })
    }

    async fn call_handler(&self, request: Parts) -> Result<Response<Bytes>, Failure> {
        let permit = Arc::clone(&self.handlers).acquire_owned().await?;
        let handler = Arc::clone(&self.handler);
        let call = spawn_blocking(move || {
            // Held by the thread, which runs on if the client hangs up.
            let _permit = permit;
            handler(&request)
        });
        Ok(call.await?)
    }
}

fn refusal(status: StatusCode, header: (HeaderName, &'static str)) -> Response<Bytes> {
    let mut response = Response::new(Bytes::from(format!("{status}\n")));
    *response.status_mut() = status;
    for (name, value) in [header, (CONTENT_TYPE, "text/plain; charset=utf-8")] {
        let value = HeaderValue::from_static(value);
        response.headers_mut().insert(name, value);
    }
    response
}
