//! The documents say what the program does.

use std::fs;
use std::path::Path;

use hdfs_smallfiles_exporter::config::Config;
use regex::Regex;

use crate::support::run;

fn document(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn pages() -> Vec<String> {
    let docs = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let names = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    names.filter(|name| name.ends_with(".md")).chain(["README.md".to_owned()]).collect()
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

#[test]
fn the_documented_defaults_are_the_real_ones() {
    let blocks = captures("(?s)```yaml\n(.*?)```", &document("docs/configuration.md"));
    assert_eq!(Config::parse(&blocks[0]), Ok(Config::default()));
    Config::parse(&blocks[1]).unwrap();
}

#[test]
fn every_metric_is_documented() {
    let documented = captures(r"`(hdfs_\w+)", &document("docs/metrics.md"));
    let served = captures(r"# TYPE (hdfs_\w+)", &document("tests/data/features/metrics.txt"));
    assert!(served.len() > 50);
    assert_eq!(served.iter().find(|name| !documented.contains(name)), None);
}

#[test]
fn the_output_shown_is_real() {
    let example = Regex::new(r"(?s)\n\$ hdfs-smallfiles-exporter ([^\n|]*)\n(.*?)```").unwrap();
    let all: String = pages().iter().map(|page| document(page)).collect();
    assert!(example.find_iter(&all).count() >= 5);
    for found in example.captures_iter(&all) {
        assert_eq!(run(&found[1].split(' ').collect::<Vec<_>>()).text(), &found[2], "{}", &found[1]);
    }
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        for link in captures(r"\]\(([^):]+)\)", &document(&page)) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone().into() } else { Path::new(&page).with_file_name(file) };
            assert!(target.exists(), "{page}: {link}");
            if !anchor.is_empty() {
                let headings = captures(r"(?m)^#+ (.*)", &document(target.to_str().unwrap()));
                let slug =
                    |heading: &String| heading.to_lowercase().replace(['.', '?', ',', '`', '"'], "").replace(' ', "-");
                assert!(headings.iter().any(|heading| slug(heading) == anchor), "{page}: {link}");
            }
        }
    }
}
