//! Puts the members of a table or list in another order, each with its comments.

use std::ops::Range;

use serde_json::Value as Json;

use super::outline::{Entry, Outline, Place};
use super::values::at;
use super::{Draft, child};

type Path = Vec<String>;

impl Draft {
    pub(super) fn arrange(&mut self, key: &str, order: &[usize]) -> Result<(), String> {
        let old = self.members(key);
        if order.iter().copied().eq(0..old.len()) {
            return Ok(());
        }
        let mut left: Vec<_> = old.into_iter().map(Some).collect();
        let kept = order.iter().map(|&place| left.get_mut(place)?.take());
        let mut paths: Vec<_> = kept.collect::<Option<_>>().ok_or("there is no such member")?;
        paths.extend(left.into_iter().flatten());
        if let Some(text) = self.outline()?.arrange(&paths, order.len()) {
            self.step(|_| text)?;
            return self.members(key).iter().skip(order.len()).rev().try_for_each(|path| self.remove(path));
        }
        if !self.values[key].is_object() {
            return Err("its items are written in among one another; save the file as text".into());
        }
        let in_place = order.chunk_by(|a, b| a < b).next().map_or(0, <[usize]>::len);
        for (index, path) in paths.iter().enumerate().skip(in_place) {
            let value = at(&self.values, path).cloned().filter(|_| index < order.len());
            self.remove(path)?;
            value.map_or(Ok(()), |value| self.insert(path, &value))?;
        }
        Ok(())
    }

    fn members(&self, key: &str) -> Vec<Path> {
        let path = [key.to_owned()];
        match &self.values[key] {
            Json::Object(table) => table.keys().map(|name| child(&path, name)).collect(),
            list => (0..list.as_array().map_or(0, Vec::len)).map(|index| child(&path, index)).collect(),
        }
    }
}

/// Where a member is written.
struct Piece<'a> {
    /// The comments right above it.
    above: Range<usize>,
    own: Range<usize>,
    last: &'a Entry,
}

impl Outline<'_> {
    /// `order` has the path of every member. Those from `kept` on lose the comments above them.
    /// `None` if members are written in among one another, or in different ways.
    fn arrange(&self, order: &[Path], kept: usize) -> Option<String> {
        let ends = order.iter().map(|path| {
            let mut written = self.entries.iter().filter(|entry| entry.writes(path));
            let first = written.next()?;
            Some((first, written.next_back().unwrap_or(first)))
        });
        let ends: Vec<(&Entry, &Entry)> = ends.collect::<Option<_>>()?;
        if ends.windows(2).any(|pair| pair[0].0.place != pair[1].0.place) {
            return None;
        }
        let by_lines =
            ends.iter().all(|(first, last)| self.indent(first).is_some() && self.ends_line(end_of(last)));
        let pieces: Vec<Piece> = ends.iter().map(|(first, last)| self.piece(first, last, by_lines)).collect();
        let mut places: Vec<&Piece> = pieces.iter().collect();
        places.sort_by_key(|piece| piece.own.start);

        let (mut text, mut from) = (String::new(), 0);
        for (index, (place, piece)) in places.iter().zip(&pieces).enumerate() {
            text += self.text.get(from..place.above.start)?;
            text += if index < kept { &self.text[piece.above.clone()] } else { "" };
            let is_inside = matches!(piece.last.place, Place::Inside(_));
            let lacks_comma =
                by_lines && is_inside && piece.last.comma.is_none() && place.last.comma.is_some();
            let split = if lacks_comma { piece.last.span.end } else { piece.own.end };
            let comma = if lacks_comma { "," } else { "" };
            text.extend([&self.text[piece.own.start..split], comma, &self.text[split..piece.own.end]]);
            from = place.own.end;
        }
        Some(text + &self.text[from..])
    }

    fn piece<'a>(&self, first: &Entry, last: &'a Entry, by_lines: bool) -> Piece<'a> {
        if !by_lines {
            let start = first.span.start;
            return Piece { above: start..start, own: start..last.span.end, last };
        }
        let start = self.line_start(first.span.start);
        let end = if last.is_header() { self.section(last).end } else { self.line_end(end_of(last)) };
        let above = self.comments_start(start);
        // Comments that open the file are about all of it.
        Piece { above: if above == 0 { start } else { above }..start, own: start..end, last }
    }
}

fn end_of(entry: &Entry) -> usize {
    entry.comma.map_or(entry.span.end, |comma| comma + 1)
}
