//! Each command, as a call of the SDK.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, ready};
use futures_util::{FutureExt, TryFutureExt};
use innkeep_client::{Client, Error, Join, Publication, Reply, Result, Room, Target, Transport};
use parking_lot::Mutex;
use serde::de::Error as _;
use serde_json::{Value as Json, json};

use crate::lines::{to_json, to_value, write_event, write_frame};

type Outcome = BoxFuture<'static, Result<Json>>;

#[derive(Clone, Default)]
pub struct Puppet(Arc<Mutex<HashMap<String, Player>>>);

#[derive(Clone)]
struct Player {
    client: Client,
    /// Those that were left too, so that it is the SDK that refuses their requests.
    rooms: Arc<Mutex<HashMap<String, Room>>>,
    /// By room and stream.
    publications: Arc<Mutex<HashMap<[String; 2], Publication>>>,
}

impl Puppet {
    /// The request is made before this returns, so requests keep their order.
    pub fn start(&self, command: Json) -> Result<Outcome> {
        let name = text(&command, "client").to_owned();
        if command["do"] == "connect" {
            return Ok(self.clone().connect(name, command).boxed());
        }
        let player = self.0.lock().get(&name).cloned().ok_or_else(|| Error::custom("no such client"))?;
        if command["do"] == "logout" {
            self.0.lock().remove(&name);
        }
        player.start(name, &command)
    }

    async fn connect(self, name: String, command: Json) -> Result<Json> {
        let transports = command["transports"].as_array().into_iter().flatten();
        let transports: Result<Vec<Transport>> =
            transports.filter_map(Json::as_str).map(str::parse).collect();
        let builder = Client::builder(text(&command, "url"), text(&command, "zone"));
        let mut builder = builder.transports(transports?).data(to_value(&command["data"]));
        if let Some(name) = command["name"].as_str() {
            builder = builder.name(name);
        }
        if let Some(seconds) = command["timeout_seconds"].as_f64() {
            builder = builder.timeout(Duration::from_secs_f64(seconds));
        }
        builder = match (command["token"].as_str(), command["password"].as_str()) {
            (Some(token), _) => builder.token(token),
            (_, Some(password)) if command["register"] == true => builder.register(password),
            (_, Some(password)) => builder.password(password),
            (None, None) => builder,
        };
        let (client, mut events) = builder.connect().await?;
        let (user, token, transport) = (client.user(), client.token(), client.transport().name());
        let (rooms, publications) = Default::default();
        self.0.lock().insert(name.clone(), Player { client, rooms, publications });
        tokio::spawn(async move {
            while let Some(event) = events.next().await {
                write_event(&name, event);
            }
        });
        Ok(json!({ "user": { "id": user.id, "name": user.name }, "token": token, "transport": transport }))
    }
}

impl Player {
    fn start(self, name: String, command: &Json) -> Result<Outcome> {
        let (text, value) = (|key| text(command, key), |key: &str| to_value(&command[key]));
        let (client, room) = (self.client.clone(), self.room(text("room")));
        let publication = ["room", "stream"].map(|key| text(key).to_owned());
        Ok(match text("do") {
            "transport" => at_once(client.transport().name().into()),
            "join" => {
                let join = match command["type"].as_str() {
                    Some(room_type) => Join::target(Target::New(room_type)),
                    None => Join::room(text("room")),
                };
                then(client.enter(join.options(value("options"))), move |room| {
                    self.rooms.lock().insert(room.id().into(), room.clone());
                    room.id().into()
                })
            }
            "leave" => done(room?.leave()),
            "view" => at_once(to_json(&room?.view().to_value())),
            "call" if command["room"].is_null() => {
                then(client.call(text("cmd"), value("args")), |it| to_json(&it))
            }
            "call" => then(room?.call(text("cmd"), value("args")), |it| to_json(&it)),
            "set" => done(room?.set(value("vars"), value("room_vars"), ())),
            "relay" => done(room?.relay(text("name"), value("data"))),
            "chat" => done(room?.chat(text("text"))),
            "input" => room?.input(value("input")).map(|_| at_once(Json::Null))?,
            "block" => done(client.block(text("user"))),
            "publish" => then(room?.publish(text("stream"), value("info")), move |handle| {
                self.publications.lock().insert(publication, handle);
                Json::Null
            }),
            "frame" => {
                let handle = self.publications.lock().get(&publication).cloned();
                let (time, data) = (value("time").parse()?, value("data"));
                let handle = handle.ok_or_else(|| Error::custom("no such publication"))?;
                handle.send(time, command["key"] == true, data.as_bytes().unwrap_or_default())?;
                at_once(Json::Null)
            }
            "unpublish" => done(room?.unpublish(text("stream"))),
            "subscribe" => then(room?.subscribe(text("stream")), |mut frames| {
                tokio::spawn(async move {
                    while let Some(frame) = frames.next().await {
                        write_frame(&name, frame);
                    }
                });
                Json::Null
            }),
            "logout" => async move { client.close().await }.map(|()| Ok(Json::Null)).boxed(),
            other => return Err(Error::custom(format!("no such command: {other}"))),
        })
    }

    fn room(&self, id: &str) -> Result<Room> {
        let room = self.client.room(id).or_else(|| self.rooms.lock().get(id).cloned());
        room.ok_or_else(|| Error::custom("no such room"))
    }
}

fn text<'a>(command: &'a Json, key: &str) -> &'a str {
    command[key].as_str().unwrap_or_default()
}

fn at_once(ok: Json) -> Outcome {
    ready(Ok(ok)).boxed()
}

fn then<T: 'static>(reply: Reply<T>, read: impl FnOnce(T) -> Json + Send + 'static) -> Outcome {
    reply.map_ok(read).boxed()
}

fn done(reply: Reply<()>) -> Outcome {
    then(reply, |()| Json::Null)
}
