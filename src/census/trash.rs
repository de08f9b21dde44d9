//! Which directories are Hadoop's trash. Anyone can name a directory `.Trash`, but only these are ever emptied.

use super::{Census, Directory, Tree};

const TRASH: &str = ".Trash";
/// `dfs.user.home.dir.prefix` is the first by default.
const HOMES: [&str; 3] = ["user", "users", "home"];

/// The outermost of the trash's own checkpoints, sorted: `HOME/.Trash/Current`, `ZONE/.Trash/USER/270104120000`.
pub(super) fn find(tree: &Tree) -> Vec<Directory> {
    let mut checkpoints = Vec::new();
    for trash in tree.named(|name| name == TRASH) {
        let top = tree.ancestry(trash).nth(2).filter(|_| tree.depth(trash) == 3);
        let is_in_home = top.is_some_and(|top| HOMES.contains(&tree.name(top)));
        for root in is_in_home.then_some(trash).into_iter().chain(tree.children(trash)) {
            checkpoints.extend(tree.children(root).filter(|&child| is_checkpoint(tree.name(child))));
        }
    }
    checkpoints.sort_unstable();
    tree.outermost(checkpoints)
}

fn is_checkpoint(name: &str) -> bool {
    let time = name.split('-').next().unwrap_or(name);
    name == "Current" || [10, 12].contains(&time.len()) && time.bytes().all(|byte| byte.is_ascii_digit())
}

impl Census {
    /// The root of the trash that one of [`Self::trash`] is in, and whose it is: the files may be anyone's.
    pub fn trash_root(&self, checkpoint: Directory) -> (Directory, &str) {
        let above = |directory| self.tree.parent(directory).unwrap_or(directory);
        let root = above(checkpoint);
        (root, self.tree.name(if self.tree.name(root) == TRASH { above(root) } else { root }))
    }
}
