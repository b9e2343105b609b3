//! Uploads and downloads, packed into staging chunks. A chunk is submitted as soon as it is full, so that the link
//! carries one while the host copies the next.

use super::Recording;
use crate::error::Result;
use crate::gpu::driver::{Command, Storage, Transfer};
use bytemuck::Pod;

pub struct UploadChunk {
    index: usize,
    used: usize,
}

pub struct DownloadChunk<'out> {
    index: usize,
    used: usize,
    /// Where its bytes go, in order.
    destinations: Vec<&'out mut [u8]>,
}

/// Whether `next` goes on where `last` ends. Both are in one chunk, and follow each other there.
fn continues(last: &Transfer, next: &Transfer) -> bool {
    last.buffer == next.buffer && last.offset + last.bytes == next.offset
}

impl<'out> Recording<'_, 'out> {
    pub fn upload<T: Pod>(&mut self, items: &[T]) -> Result<Storage> {
        let storage = self.allocate(size_of_val(items))?;
        self.write_all(storage, [bytemuck::cast_slice(items)])?;
        Ok(storage)
    }

    /// Writes pieces back to back from the start of the storage.
    pub fn write_all<'a>(&mut self, storage: Storage, pieces: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
        let mut end = 0;
        let with_offset = |piece: &'a [u8]| {
            end += piece.len();
            (end - piece.len(), piece)
        };
        self.write_at(storage, pieces.into_iter().map(with_offset))
    }

    /// Writes each piece at its offset.
    pub fn write_at<'a>(
        &mut self,
        storage: Storage,
        pieces: impl IntoIterator<Item = (usize, &'a [u8])>,
    ) -> Result<()> {
        let started = self.gpu.driver.now();
        let chunk_bytes = self.gpu.tuning.chunk_bytes;
        // The pieces of a chunk are copied together, so that threads can share them.
        let mut uncopied: Vec<&[u8]> = Vec::new();
        for (mut offset, mut rest) in pieces {
            while !rest.is_empty() {
                let chunk = self.upload_chunk()?;
                let (piece, later) = rest.split_at(rest.len().min(chunk_bytes - chunk.used));
                let buffer = storage.buffer;
                let bytes = piece.len();
                let transfer = Transfer { chunk: chunk.index, chunk_offset: chunk.used, buffer, offset, bytes };
                chunk.used += bytes;
                let is_full = chunk.used == chunk_bytes;
                match self.next.commands.last_mut() {
                    Some(Command::Upload(last)) if continues(last, &transfer) => last.bytes += bytes,
                    _ => self.next.commands.push(Command::Upload(transfer)),
                }
                uncopied.push(piece);
                if is_full {
                    self.fill(&mut uncopied)?;
                    self.submit()?;
                }
                offset += bytes;
                rest = later;
            }
        }
        self.fill(&mut uncopied)?;
        self.time_transfer(started)
    }

    /// Copies the pieces that were last given room in the open chunk.
    fn fill(&mut self, pieces: &mut Vec<&[u8]>) -> Result<()> {
        let Some(chunk) = self.next.upload.as_ref().filter(|_| !pieces.is_empty()) else { return Ok(()) };
        let bytes: usize = pieces.iter().map(|piece| piece.len()).sum();
        self.gpu.driver.fill(chunk.index, chunk.used - bytes, pieces)?;
        self.counters.bytes_up += bytes as u64;
        pieces.clear();
        Ok(())
    }

    /// Reads into each destination from its offset in the storage, as that is after the commands so far.
    pub fn read_at(
        &mut self,
        storage: Storage,
        destinations: impl IntoIterator<Item = (usize, &'out mut [u8])>,
    ) -> Result<()> {
        let started = self.gpu.driver.now();
        let chunk_bytes = self.gpu.tuning.chunk_bytes;
        for (mut offset, mut rest) in destinations {
            while !rest.is_empty() {
                let chunk = self.download_chunk()?;
                let (piece, later) = rest.split_at_mut(rest.len().min(chunk_bytes - chunk.used));
                let buffer = storage.buffer;
                let bytes = piece.len();
                let transfer = Transfer { chunk: chunk.index, chunk_offset: chunk.used, buffer, offset, bytes };
                chunk.used += bytes;
                chunk.destinations.push(piece);
                let is_full = chunk.used == chunk_bytes;
                match self.next.commands.last_mut() {
                    Some(Command::Download(last)) if continues(last, &transfer) => last.bytes += bytes,
                    _ => self.next.commands.push(Command::Download(transfer)),
                }
                if is_full {
                    self.submit()?;
                }
                offset += bytes;
                rest = later;
            }
        }
        self.time_transfer(started)
    }

    /// Reads into destinations back to back from `offset`.
    pub fn read_all(
        &mut self,
        storage: Storage,
        offset: usize,
        destinations: impl IntoIterator<Item = &'out mut [u8]>,
    ) -> Result<()> {
        let mut end = offset;
        let with_offset = |destination: &'out mut [u8]| {
            end += destination.len();
            (end - destination.len(), destination)
        };
        self.read_at(storage, destinations.into_iter().map(with_offset))
    }

    /// The upload chunk of the next submission. If none is free, it waits for a submission to give one back.
    fn upload_chunk(&mut self) -> Result<&mut UploadChunk> {
        while self.next.upload.is_none() {
            match self.free_upload_chunks.pop() {
                Some(index) => self.next.upload = Some(UploadChunk { index, used: 0 }),
                None => _ = self.wait_for_oldest()?,
            }
        }
        Ok(self.next.upload.as_mut().expect("the loop has ended"))
    }

    /// The download chunk of the next submission. If none is free, it waits for a submission to give one back.
    fn download_chunk(&mut self) -> Result<&mut DownloadChunk<'out>> {
        while self.next.download.is_none() {
            match self.free_download_chunks.pop() {
                Some(index) => self.next.download = Some(DownloadChunk { index, used: 0, destinations: Vec::new() }),
                None => _ = self.wait_for_oldest()?,
            }
        }
        Ok(self.next.download.as_mut().expect("the loop has ended"))
    }

    /// Takes back the chunks of a finished submission, and delivers its downloads.
    pub(super) fn release_chunks(
        &mut self,
        upload: Option<UploadChunk>,
        download: Option<DownloadChunk>,
    ) -> Result<()> {
        self.free_upload_chunks.extend(upload.map(|chunk| chunk.index));
        if let Some(chunk) = download {
            self.gpu.driver.drain(chunk.index, chunk.destinations)?;
            self.counters.bytes_down += chunk.used as u64;
            self.free_download_chunks.push(chunk.index);
        }
        Ok(())
    }

    /// A profiled device finishes each transfer at once.
    fn time_transfer(&mut self, started: std::time::Duration) -> Result<()> {
        if self.gpu.profile.is_some() {
            self.wait_for_all()?;
            self.counters.transferring += self.gpu.driver.now() - started;
        }
        Ok(())
    }
}
