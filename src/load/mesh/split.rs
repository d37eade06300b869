/// How many copies of a vertex are searched for a match. Past that another is made, which is
/// harmless, and keeps the hub of a huge fan from taking quadratic time.
const SEARCHED: usize = 8;
const UNUSED: u32 = u32::MAX;

/// Gives a vertex one copy for each key that its corners have. The first key keeps its index.
pub(super) struct Splitter<K> {
    /// The key of each vertex, the original ones first.
    pub keys: Vec<K>,
    /// For each copy, the vertex that it was made from.
    pub originals: Vec<u32>,
    /// Links an original and its copies in a ring, newest copy first.
    next: Vec<u32>,
}

impl<K: Copy + PartialEq> Splitter<K> {
    /// `unused` is the key of a vertex that no corner asks for.
    pub fn new(vertex_count: usize, unused: K) -> Self {
        Self {
            keys: vec![unused; vertex_count],
            originals: Vec::new(),
            next: vec![UNUSED; vertex_count],
        }
    }

    #[inline]
    pub fn vertex(&mut self, original: u32, key: K) -> u32 {
        let newest = self.next[original as usize];
        if newest == UNUSED {
            (self.keys[original as usize], self.next[original as usize]) = (key, original);
            return original;
        }
        let mut candidate = original;
        for _ in 0..SEARCHED {
            if self.keys[candidate as usize] == key {
                return candidate;
            }
            candidate = self.next[candidate as usize];
            if candidate == original {
                break;
            }
        }
        let copy = self.keys.len() as u32;
        self.keys.push(key);
        self.originals.push(original);
        self.next.push(newest);
        self.next[original as usize] = copy;
        copy
    }

    /// Gives the copies their values of an attribute, unless it is empty.
    pub fn extend<T: Copy>(&self, attribute: &mut Vec<T>) {
        if !attribute.is_empty() {
            attribute.reserve_exact(self.originals.len());
            self.originals
                .iter()
                .for_each(|&original| attribute.push(attribute[original as usize]));
        }
    }
}
