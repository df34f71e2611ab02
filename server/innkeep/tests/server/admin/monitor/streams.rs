//! A room's media streams, as its page lists them.

use super::*;

#[tokio::test]
async fn a_room_lists_each_streams_publishers_with_how_many_get_them() {
    let zone = "[rooms.hall.streams]\nvoice = {}\ncamera = { max_publishers = 2 }\nunused = {}\n";
    let server = Server::start(&[("zones/inn.toml", zone)]);
    let (mut ada, mut bo) = (server.login("inn", "Ada").await, server.login("inn", "Bo").await);
    let room = ada.join(json!({ "room": "hall" })).await;
    bo.join(json!({ "room": "hall" })).await;
    let streams = || read(&server, &format!("/api/rooms/{room}"))["streams"].clone();
    assert_eq!(streams(), json!([]));

    let request = |op, stream| json!({ "op": op, "room": room, "stream": stream });
    for (op, stream) in [("publish", "voice"), ("publish", "camera")] {
        ada.request(request(op, stream)).await.unwrap();
    }
    for (op, stream) in [("publish", "voice"), ("subscribe", "voice")] {
        bo.request(request(op, stream)).await.unwrap();
    }
    let entry =
        |client: &Client, name, count| json!({ "id": client.user_id, "name": name, "receivers": count });
    let listed = streams();
    assert_eq!(column(&listed, "name"), json!(["camera", "voice"]));
    assert_eq!(fields(&listed[0], ["reach", "max_publishers", "publisher_count"]), json!(["room", 2, 1]));
    assert_eq!(listed[0]["publishers"], json!([entry(&ada, "Ada", 0)]));
    assert_eq!(listed[1]["publishers"], json!([entry(&ada, "Ada", 1), entry(&bo, "Bo", 0)]));
}
