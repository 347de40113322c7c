//! Includes, from files that the caller holds in memory.

use std::collections::BTreeMap;

use glisten::{Resolver, Source};

/// Looks where a compiler with a disk would: beside the including file for a quoted name, and then in each folder.
pub fn resolver(files: BTreeMap<String, String>, folders: Vec<String>) -> Resolver {
    let mut sources = BTreeMap::new();
    for (path, text) in files {
        let path = join("", &path);
        let source = Source::new(&path, &text);
        sources.insert(path, source);
    }
    Resolver::new(move |include| {
        let mut places = Vec::new();
        if !include.is_angled {
            let parent = include.from.rsplit_once('/');
            places.push(parent.map_or("", |(folder, _)| folder));
        }
        places.extend(folders.iter().map(String::as_str));
        let found = places
            .iter()
            .find_map(|folder| sources.get(&join(folder, include.name)));
        found
            .cloned()
            .ok_or_else(|| "it is not among the `files` of the options".into())
    })
}

/// A path from the root, without `.`, `..` or a leading slash, so that each file has one name.
fn join(folder: &str, name: &str) -> String {
    let folder = if name.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
