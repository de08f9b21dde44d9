//! Listen addresses, as Prometheus exporters write them.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;
use std::{fmt, io};

use rustls::pki_types::DnsName;
use socket2::SockRef;
use tokio::net::{TcpListener, TcpSocket, lookup_host};

/// Beyond the backlog the kernel drops a connection attempt, and the client
/// loses a second or more. The default of 128 is too few for a burst.
const BACKLOG: u32 = 4096;

/// Where to listen: `127.0.0.1:10709`, `[::1]:10709`, `localhost:10709`, or
/// `:10709` for all interfaces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListenAddress(Form);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Form {
    Numeric(SocketAddr),
    Named(String, u16),
    AllInterfaces(u16),
}

/// Text that is not a [`ListenAddress`].
#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not a listen address: write HOST:PORT, such as 127.0.0.1:10709, \
     [::1]:10709 or localhost:10709, or :10709 for all interfaces"
)]
pub struct AddressError(String);

impl FromStr for ListenAddress {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        if let Ok(address) = text.parse() {
            return Ok(Self(Form::Numeric(address)));
        }
        match text.split_once(':').map(|(host, port)| (host, port.parse())) {
            Some(("", Ok(port))) => Ok(Self(Form::AllInterfaces(port))),
            Some((host, Ok(port))) if DnsName::try_from(host).is_ok() => Ok(Self(Form::Named(host.to_owned(), port))),
            _ => Err(AddressError(text.to_owned())),
        }
    }
}

impl fmt::Display for ListenAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Form::Numeric(address) => address.fmt(f),
            Form::Named(host, port) => write!(f, "{host}:{port}"),
            Form::AllInterfaces(port) => write!(f, ":{port}"),
        }
    }
}

impl ListenAddress {
    pub(super) async fn listen(&self) -> io::Result<TcpListener> {
        match self.0 {
            Form::Numeric(address) => listen(address),
            Form::Named(ref host, port) => {
                // IPv4 first, as Go's exporters choose.
                let found = lookup_host((host.as_str(), port)).await?;
                let address = found.min_by_key(SocketAddr::is_ipv6);
                listen(address.ok_or(io::ErrorKind::AddrNotAvailable)?)
            }
            Form::AllInterfaces(port) => match listen((Ipv6Addr::UNSPECIFIED, port).into()) {
                // The host has no IPv6.
                Err(error) if error.kind() != io::ErrorKind::AddrInUse => listen((Ipv4Addr::UNSPECIFIED, port).into()),
                outcome => outcome,
            },
        }
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() {
        TcpSocket::new_v4()?
    } else {
        let socket = TcpSocket::new_v6()?;
        SockRef::from(&socket).set_only_v6(false)?;
        socket
    };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
