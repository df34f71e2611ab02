//! Stands before a node's cluster address or before Valkey, and can cut all that goes through it.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use socket2::Socket;

pub struct Relay {
    pub address: String,
    /// `None` once it lets nothing through any more.
    open: Arc<Mutex<Option<Vec<Socket>>>>,
}

fn connect(target: &str) -> io::Result<Socket> {
    let tcp =
        || TcpStream::connect(target).and_then(|stream| stream.set_nodelay(true).map(|()| stream.into()));
    let socket: OwnedFd = if target.starts_with('/') { UnixStream::connect(target)?.into() } else { tcp()? };
    Ok(socket.into())
}

impl Relay {
    /// `target` is `HOST:PORT`, or the path of a socket.
    pub fn to(target: &str) -> Self {
        let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), target.to_owned());
        let relay = Self {
            address: listener.local_addr().unwrap().to_string(),
            open: Arc::new(Some(Vec::new()).into()),
        };
        let open = relay.open.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let (Ok(far), Some(open)) = (connect(&target), &mut *open.lock()) else { continue };
                near.set_nodelay(true).unwrap();
                let near = Socket::from(near);
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Both)));
                }
                open.extend([near, far]);
            }
        });
        relay
    }

    pub fn cut(&self) {
        self.swap(Some(Vec::new()));
    }

    /// Until the next [`Self::cut`].
    pub fn block(&self) {
        self.swap(None);
    }

    fn swap(&self, next: Option<Vec<Socket>>) {
        let open = std::mem::replace(&mut *self.open.lock(), next);
        open.iter().flatten().for_each(|socket| _ = socket.shutdown(Shutdown::Both));
    }
}
