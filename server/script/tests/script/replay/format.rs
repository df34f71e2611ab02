//! Recordings of format 1, which every later version must replay. The files are never made again.

use std::fs;
use std::path::Path;

use super::*;

/// Gives a file that starts with an opening and one that starts with a restore. Both have a snapshot.
fn record(main: &str, script: &str) -> [Vec<u8>; 2] {
    let keys = "record = true\npersistent = true";
    let mut live = Live::open(keys, &files(main, script));
    for last in [Input::Stop, Input::Close] {
        play(&mut live);
        live.call(ANN, "spin", json!({}));
        live.tell(Input::Drop(BOB));
        live.update(keys, &files(main, &format!("{script}\n")));
        live.tell(Input::Resume { user: BOB, fresh: false });
        play(&mut live);
        live.tell(last);
        if live.cabinet.count() == 1 {
            live.restore(keys, &files(main, script));
        }
    }
    [0, 1].map(|index| live.cabinet.file(index))
}

#[test]
fn recordings_of_format_1_still_replay() {
    in_both([LUA, "lua"], [RHAI, "rhai"], |main, [script, language]| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings");
        for (index, start, ending) in [(0, "opened", Ending::ServerStopped), (1, "restored", Ending::Closed)]
        {
            let path = folder.join(format!("format-1-{language}-{start}.rec"));
            if !path.exists() && std::env::var("INNKEEP_BLESS").is_ok_and(|bless| bless == "1") {
                fs::create_dir_all(&folder).unwrap();
                fs::write(&path, &record(main, script)[index]).unwrap();
            }
            let replayed = run(&fs::read(path).unwrap(), Wishes::default()).unwrap();
            assert_eq!((replayed.stop, replayed.counts.cut_short), (Stop::Ended(ending), 1));
            assert!(replayed.counts.checksums > 40);
        }
    });
}
