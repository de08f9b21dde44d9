//! The HTTP transport: listening, TLS, authentication and the guards on them.
//!
//! [`Server`] knows no routes. It admits a request under a [`WebConfig`], and
//! hands it to a synchronous handler.

mod address;
mod auth;
mod config;
mod connections;
mod file;
mod queue;
mod service;
mod settings;
#[cfg(test)]
mod tests;
mod tls;

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use hyper::Response;
use hyper::body::Bytes;
use hyper::http::request::Parts;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

pub use self::address::{AddressError, ListenAddress};
pub use self::config::{WebConfig, WebConfigError};
use self::connections::{Connections, Timeouts};
use self::service::Service;

/// How long requests in progress may delay a shutdown.
const SHUTDOWN_DEADLINE: Duration = Duration::from_secs(2);
/// Keeps a lasting `accept` error from spinning the loop.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// An address that could not be listened on.
#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address}: {cause}")]
pub struct BindError {
    address: ListenAddress,
    cause: io::Error,
}

/// An HTTP/1.1 server whose ports are open.
pub struct Server {
    listeners: Vec<TcpListener>,
    bound: Vec<SocketAddr>,
    config: WebConfig,
    timeouts: Timeouts,
}

impl Server {
    /// Opens every address, then logs each with the port that it got.
    ///
    /// # Errors
    ///
    /// If any address cannot be resolved or bound.
    pub async fn bind(addresses: &[ListenAddress], config: WebConfig) -> Result<Self, BindError> {
        let (mut listeners, mut bound) = (Vec::new(), Vec::new());
        for address in addresses {
            let failed = |cause| BindError { address: address.clone(), cause };
            let listener = address.listen().await.map_err(failed)?;
            bound.push(listener.local_addr().map_err(failed)?);
            listeners.push(listener);
        }
        let tls = config.settings().tls.is_some();
        for address in &bound {
            info!(%address, tls, "listening");
        }
        Ok(Self { listeners, bound, config, timeouts: Timeouts::default() })
    }

    /// Whether only this host can reach every address.
    #[must_use]
    pub fn is_loopback(&self) -> bool {
        let mut addresses = self.bound.iter();
        addresses.all(|address| address.ip().to_canonical().is_loopback())
    }

    /// Serves until `shutdown` completes, then lets requests in progress end.
    ///
    /// `handler` sees only admitted requests. It runs on blocking threads, a
    /// few calls at a time, and a panic in it is answered with status 500.
    pub async fn run<H>(mut self, handler: H, shutdown: impl Future<Output = ()>)
    where
        H: Fn(&Parts) -> Response<Bytes> + Send + Sync + 'static,
    {
        let service = Arc::new(Service::new(self.config, Box::new(handler)));
        let mut connections = Connections::new(self.timeouts);
        let graceful = GracefulShutdown::new();
        let mut shutdown = pin!(shutdown);
        loop {
            let accepted = tokio::select! {
                () = &mut shutdown => break,
                () = connections.reap() => continue,
                accepted = accept(&mut self.listeners) => accepted,
            };
            match accepted {
                Ok((stream, peer)) => {
                    connections.make_room().await;
                    connections.spawn(peer.ip(), |connection| {
                        Arc::clone(&service).serve(stream, connection, graceful.watcher())
                    });
                }
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    warn!(%error, "cannot accept a connection");
                    // Descriptors have probably run out before the cap.
                    connections.evict().await;
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
        drop(self.listeners);
        let drained = timeout(SHUTDOWN_DEADLINE, graceful.shutdown()).await;
        if drained.is_err() {
            info!("closing connections that outlasted the shutdown deadline");
        }
    }
}

/// Takes the next connection, by turns, so that a busy port starves no other.
async fn accept(listeners: &mut [TcpListener]) -> io::Result<(TcpStream, SocketAddr)> {
    poll_fn(|context| {
        for _ in 0..listeners.len() {
            listeners.rotate_left(1);
            if let ready @ Poll::Ready(_) = listeners[0].poll_accept(context) {
                return ready;
            }
        }
        Poll::Pending
    })
    .await
}
