//! Players who cost the server as much as they can. Each gives how often it was stopped.

use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;
use tokio_tungstenite::tungstenite::Message;

use crate::players::{Player, pause};

/// Enough for a torrent to fill the kernel's buffers and then the server's.
const STALL_SECONDS: u32 = 90;
const FLOOD_FRAMES: usize = 5000;

impl Player {
    /// Keeps talking, and reads nothing.
    pub async fn stall(self) -> u64 {
        let mut stalls = 0;
        while self.is_playing() {
            let (mut client, _) = self.sit("torrent").await;
            for _ in (0..STALL_SECONDS).take_while(|_| self.is_playing()) {
                client.send(json!({ "op": "ping" })).await;
                sleep(Duration::from_secs(1)).await;
            }
            if self.is_playing() {
                assert_eq!(client.try_request(json!({ "op": "ping" })).await, None, "it is still served");
                stalls += 1;
            }
        }
        stalls
    }

    /// Sends calls, rubbish and frames that are too large, as fast as it can.
    pub async fn flood(self) -> u64 {
        let mut floods = 0;
        while self.is_playing() {
            let (mut client, room) = self.sit("match").await;
            for n in 0..FLOOD_FRAMES {
                match n % 500 {
                    0 => client.send_frame(Message::binary(vec![0xc1; 100_000])).await,
                    1..100 => client.send_frame(Message::text("{")).await,
                    _ => client.send(json!({ "op": "call", "room": room, "cmd": "move" })).await,
                }
            }
            client.find(|_| false).await;
            floods += 1;
            pause(1000..3000).await;
        }
        floods
    }

    /// Sits in a room whose ticks and commands never end.
    pub async fn spin(self) -> u64 {
        let ((mut client, room), mut overruns) = (self.sit("loop").await, 0);
        while self.is_playing() {
            client.call(&room, "spin", json!({})).await.unwrap_err();
            overruns += 1;
            pause(500..1500).await;
        }
        overruns
    }
}
