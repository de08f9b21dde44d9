//! Basic authentication against bcrypt hashes.
//!
//! A check takes some 70 ms of a core, and only a check tells a right password
//! from a wrong one. So that wrong ones cannot crowd out a scrape:
//!
//! - Verdicts are remembered, and a remembered one waits for nothing.
//! - One check runs at a time, and client addresses take turns.
//! - Within an address the newest request goes first, ahead of any backlog.
//! - An address gets its refusals at half the pace of the checks. Clients that
//!   try again when refused then arrive too slowly to keep a request buried.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use bcrypt::HashParts;
use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;
use sha2::{Digest, Sha256};
use tokio::sync::{Mutex, watch};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::connections::Connection;
use super::file::shown;

/// Above 16, one check can outlast a scrape's timeout.
const COSTS: RangeInclusive<u32> = 4..=16;
/// How many verdicts of each kind are remembered.
const REMEMBERED: usize = 4096;

/// A checked `basic_auth_users`.
pub(super) struct Users {
    hashes: BTreeMap<String, String>,
    /// Checked for unknown names, so that timing does not tell who exists. It
    /// is the costliest real hash, and a match with it counts for nothing.
    dummy: String,
}

impl Users {
    pub fn new(hashes: &BTreeMap<String, String>) -> Result<Self, String> {
        let mut costliest = None;
        for (name, hash) in hashes {
            let user = shown(name);
            if name.contains(':') {
                return Err("a name in basic_auth_users has a colon, which cannot be sent".into());
            }
            let parts: HashParts = hash
                .parse()
                .map_err(|_| format!("the password of {user} is not a bcrypt hash: use htpasswd -nBC 10"))?;
            let cost = parts.get_cost();
            if !COSTS.contains(&cost) {
                let (min, max) = COSTS.into_inner();
                return Err(format!("the bcrypt cost of {user} is {cost}: use {min} to {max}"));
            }
            costliest = costliest.max(Some((cost, hash)));
        }
        let (_, dummy) = costliest.ok_or("basic_auth_users is empty: list a user or remove it")?;
        Ok(Self { hashes: hashes.clone(), dummy: dummy.clone() })
    }

    /// The request's credentials, if it has any that are well formed.
    pub fn attempt(&self, headers: &HeaderMap) -> Option<Attempt> {
        let (scheme, encoded) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        if !scheme.eq_ignore_ascii_case("basic") {
            return None;
        }
        let credentials = BASE64_STANDARD.decode(encoded.trim()).ok()?;
        let colon = credentials.iter().position(|&byte| byte == b':')?;
        let name = str::from_utf8(&credentials[..colon]).ok()?;
        let own = self.hashes.get(name);
        let hash = own.unwrap_or(&self.dummy);
        let key = Sha256::new().chain_update([u8::from(own.is_some())]).chain_update(hash).chain_update(&credentials);
        Some(Attempt {
            key: key.finalize().into(),
            known_user: own.is_some(),
            hash: hash.clone(),
            password: credentials[colon + 1..].to_vec(),
        })
    }
}

/// A password, and the hash that it must match.
pub(super) struct Attempt {
    /// Covers all that decides the verdict, so a reload makes none stale.
    key: Key,
    known_user: bool,
    hash: String,
    password: Vec<u8>,
}

type Key = [u8; 32];

impl Attempt {
    fn is_right(&self) -> bool {
        let matches = bcrypt::verify(&self.password, &self.hash).unwrap_or(false);
        matches && self.known_user
    }
}

/// Two sets, so that wrong passwords never push a right one out.
#[derive(Default)]
struct Verdicts {
    right: HashSet<Key>,
    wrong: HashSet<Key>,
}

impl Verdicts {
    fn get(&self, key: &Key) -> Option<bool> {
        let right = self.right.contains(key);
        (right || self.wrong.contains(key)).then_some(right)
    }

    fn insert(&mut self, key: Key, right: bool) {
        let set = if right { &mut self.right } else { &mut self.wrong };
        if set.len() == REMEMBERED {
            set.clear();
        }
        set.insert(key);
    }
}

/// Schedules password checks, as the module's comment describes.
#[derive(Default)]
pub(super) struct Checker {
    verdicts: watch::Sender<Verdicts>,
    bcrypt: Arc<Mutex<()>>,
}

impl Checker {
    pub async fn accepts(&self, attempt: Attempt, connection: &Connection) -> bool {
        let key = attempt.key;
        let remembered = || self.verdicts.borrow().get(&key);
        if let Some(verdict) = remembered() {
            return verdict;
        }
        let turn = connection.password_turn().await;
        // The same password may have been checked during the wait.
        if let Some(verdict) = remembered() {
            return verdict;
        }
        // The thread holds the lock and stores the verdict, so that a client
        // that hangs up neither starts a second check nor wastes this one.
        let lock = Arc::clone(&self.bcrypt).lock_owned().await;
        let verdicts = self.verdicts.clone();
        let check = spawn_blocking(move || {
            let started = Instant::now();
            let right = attempt.is_right();
            verdicts.send_modify(|verdicts| verdicts.insert(key, right));
            drop(lock);
            (right, started.elapsed())
        });
        let (right, took) = check.await.unwrap_or_default();
        drop(turn);
        if !right {
            let _turn = connection.refusal_turn().await;
            sleep(2 * took).await;
        }
        right
    }
}
