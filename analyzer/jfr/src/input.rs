//! Numbers and texts as a recording writes them.

/// The bytes that are still to be read. Each method gives none if they end too soon.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Input<'a> {
    pub rest: &'a [u8],
}

/// A text, or the key of one in the pool of strings.
pub(crate) enum Text {
    Null,
    Given(String),
    Pooled(u64),
}

impl<'a> Input<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    /// Seven bits to a byte, the lowest first. The ninth byte has eight.
    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        Some(number | u64::from(self.byte()?) << 56)
    }

    /// The number of things that follow, each of which takes a byte at least.
    pub fn count(&mut self) -> Option<usize> {
        usize::try_from(self.number()?).ok().filter(|&count| count <= self.rest.len())
    }

    pub fn text(&mut self) -> Option<Text> {
        Some(match self.byte()? {
            0 => Text::Null,
            1 => Text::Given(String::new()),
            2 => Text::Pooled(self.number()?),
            3 => Text::Given(heapglass_hprof::names::decode(self.counted_bytes()?).into_owned()),
            4 => {
                let units: Option<Vec<u16>> = (0..self.count()?).map(|_| Some(self.number()? as u16)).collect();
                Text::Given(String::from_utf16_lossy(&units?))
            }
            5 => Text::Given(self.counted_bytes()?.iter().copied().map(char::from).collect()),
            _ => return None,
        })
    }

    fn counted_bytes(&mut self) -> Option<&'a [u8]> {
        let count = self.count()?;
        self.take(count)
    }
}
