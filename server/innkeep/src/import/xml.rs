//! Parses the XML. No fault quotes the file, since the slip may be in the middle of a database password.

use innkeep_core::fault::Fault;
use roxmltree::{Document, Error, Node, ParsingOptions};

const MAX_NODES: u32 = 1_000_000;

/// The parser takes a declaration only at the very start, and has no use for it. Lines keep their numbers.
pub fn without_declaration(mut text: String) -> String {
    if let Some(start) = text.find("<?xml ")
        && let Some(length) = text[start..].find("?>")
    {
        let range = start..start + length + 2;
        let line_ends = "\n".repeat(text[range.clone()].matches('\n').count());
        text.replace_range(range, &line_ends);
    }
    text
}

/// A document type is refused, so no entity is ever expanded or fetched.
pub fn parse<'a>(file: &str, text: &'a str) -> Result<Document<'a>, Fault> {
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    let document =
        Document::parse_with_options(text, options).map_err(|error| explain(file, text, &error))?;
    let root = document.root_element();
    if !is_named(root, "zone") {
        let cause = "this is not a zone file, which begins with <zone>; look in the server's zones folder";
        return Err(Fault::at_byte(file, text, root.range().start, cause));
    }
    Ok(document)
}

fn explain(file: &str, text: &str, error: &Error) -> Fault {
    let at_byte = |offset, cause: &str| Fault::at_byte(file, text, offset, cause);
    let (line, column) = (error.pos().row as usize, error.pos().col);
    let hint = match error {
        Error::NoRootNode => return at_byte(0, "there is no XML in this file"),
        Error::NodesLimitReached => return at_byte(0, &format!("the XML has more than {MAX_NODES} parts")),
        Error::DtdDetected => {
            return at_byte(
                text.find("<!DOCTYPE").unwrap_or(0),
                "a zone file has no <!DOCTYPE>; take it out",
            );
        }
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
            return at_byte(text.trim_end().len(), "the file ends before its XML does");
        }
        Error::UnknownEntityReference(..) | Error::MalformedEntityReference(_) => "; write & as &amp;",
        Error::UnexpectedCloseTag(..) => "; this closes another tag than the one that is open",
        Error::InvalidComment(_) => "; a comment cannot have -- in it",
        _ if text.contains('\0') => "; save the file as UTF-8",
        _ if text.lines().nth(line - 1).is_some_and(|line| line.contains(['“', '”', '‘', '’'])) => {
            "; this line has curly quotes, and XML needs straight ones"
        }
        _ => "",
    };
    Fault::new(file, line, format!("this is not well-formed XML at column {column}{hint}"))
}

pub fn is_named(node: Node, tag: &str) -> bool {
    node.is_element() && node.tag_name().name().eq_ignore_ascii_case(tag)
}

/// Java writes some lists as `<profiles class="…"><a class="…"><profile>…`.
pub fn is_wrapper(node: Node) -> bool {
    is_named(node, "a")
}

/// Java writes an object that it has written before as `reference="../../profile[2]/deniedRequests"`.
pub fn follow<'a>(node: Node<'a, 'a>, reference: &str) -> Option<Node<'a, 'a>> {
    reference.split('/').try_fold(node, |at, step| {
        let (tag, place) = step.trim_end_matches(']').split_once('[').unwrap_or((step, "1"));
        match tag {
            ".." => at.parent_element(),
            _ => at
                .children()
                .filter(|it| is_named(*it, tag))
                .nth(place.parse::<usize>().ok()?.checked_sub(1)?),
        }
    })
}
