//! The transport `ws`.

use std::future::ready;
use std::io;

use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use tokio_tungstenite::client_async_with_config;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, ClientRequestBuilder, Message};

use super::link::{BUFFER_BYTES, MAX_FRAME_BYTES};
use super::socket::Route;
use super::{Link, Transport};
use crate::wire::SUBPROTOCOL;

pub async fn open(route: &Route) -> io::Result<Link> {
    let url = route.address.socket_url().parse().map_err(io::Error::other)?;
    let request = ClientRequestBuilder::new(url).with_sub_protocol(SUBPROTOCOL);
    let config = WebSocketConfig::default()
        .read_buffer_size(BUFFER_BYTES)
        .max_frame_size(Some(MAX_FRAME_BYTES))
        .max_message_size(Some(MAX_FRAME_BYTES));
    let (socket, _) =
        client_async_with_config(request, route.connect().await?, Some(config)).await.map_err(plain)?;
    let frames = socket
        .sink_map_err(plain)
        .with(|frame: Bytes| ready(io::Result::Ok(Message::Binary(frame))))
        .map_err(plain)
        .try_take_while(|message| ready(Ok(!message.is_close())))
        .try_filter_map(|message| ready(Ok(message.is_binary().then(|| message.into_data()))));
    Ok(Link::new(Transport::Ws, Box::pin(frames)))
}

fn plain(cause: tungstenite::Error) -> io::Error {
    match cause {
        tungstenite::Error::Io(cause) => cause,
        tungstenite::Error::Http(response) => {
            io::Error::other(format!("it answered {}, and not with a game's WebSocket", response.status()))
        }
        other => io::Error::other(other),
    }
}
