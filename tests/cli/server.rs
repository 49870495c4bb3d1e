//! Serves files on loopback as a model hub or a release server does, with ranges and checksums.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

#[derive(Default)]
pub(crate) struct State {
    pub files: HashMap<String, Vec<u8>>,
    /// The `Location` that each of these paths is redirected to.
    pub moved: HashMap<String, String>,
    /// No byte of a file from this offset on is sent.
    pub breaks_at: Option<usize>,
    /// The last byte of each body is changed on the way.
    pub corrupts: bool,
    /// The path and first byte of each GET.
    pub requests: Vec<(String, usize)>,
}

pub(crate) struct Server {
    pub address: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = Arc::clone(&server.state);
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| serve(stream, &mut state.lock().unwrap()))
        });
        server
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn serve(mut stream: TcpStream, state: &mut State) {
    let head: Vec<String> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head[0].split(' ').nth(1).unwrap();
    if let Some(location) = state.moved.get(path) {
        let head =
            format!("HTTP/1.1 307 Moved\r\nlocation: {location}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
        return drop(stream.write_all(head.as_bytes()));
    }
    let Some(mut file) = state.files.get(path).cloned() else {
        return drop(stream.write_all(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"));
    };
    let from = head
        .iter()
        .find_map(|line| line.strip_prefix("range: bytes=")?.trim_end_matches('-').parse().ok())
        .unwrap_or(0);
    let (status, checksum) = (if from > 0 { 206 } else { 200 }, twiceshy_system::net::sha256(&file[..]).unwrap());
    let length = file.len() - from;
    let _ = write!(
        stream,
        "HTTP/1.1 {status} OK\r\ncontent-length: {length}\r\nx-linked-etag: \"{checksum}\"\r\nconnection: close\r\n\r\n"
    );
    if head[0].starts_with("GET") {
        state.requests.push((path.to_owned(), from));
        *file.last_mut().unwrap() ^= u8::from(state.corrupts);
        let _ = stream.write_all(&file[from..state.breaks_at.unwrap_or(usize::MAX).clamp(from, file.len())]);
    }
}
