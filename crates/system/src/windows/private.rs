//! A folder that other users cannot read.

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr, slice};

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::Storage::FileSystem::CreateDirectoryW;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{check, wide};

/// Creates a folder that inherits no rights. It and all in it are open to the user, the system and administrators.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let rights = wide(format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)", user_id()?));
    let mut attributes = SECURITY_ATTRIBUTES { nLength: size_of::<SECURITY_ATTRIBUTES>() as u32, ..Default::default() };
    // SAFETY: both texts end with a zero. The descriptor is allocated by the first call, and freed after its last use.
    unsafe {
        check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rights.as_ptr(),
            SDDL_REVISION_1,
            &mut attributes.lpSecurityDescriptor,
            ptr::null_mut(),
        ))?;
        let created = check(CreateDirectoryW(wide(folder).as_ptr(), &attributes));
        LocalFree(attributes.lpSecurityDescriptor);
        created
    }
}

/// Rights for "the owner" would not do: what is written from an elevated terminal belongs to the administrators.
fn user_id() -> io::Result<String> {
    // Room for the record and for the longest id behind it, aligned for the pointer in the record.
    let mut record = [0_usize; 32];
    let (mut token, mut written, mut text) = (ptr::null_mut(), 0, ptr::null_mut());
    // SAFETY: each call is given room for its answer, and no answer is read unless its call has worked. The text ends
    // with a zero.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let (token, room) = (OwnedHandle::from_raw_handle(token), size_of_val(&record) as u32);
        check(GetTokenInformation(token.as_raw_handle(), TokenUser, record.as_mut_ptr().cast(), room, &mut written))?;
        check(ConvertSidToStringSidW((*record.as_ptr().cast::<TOKEN_USER>()).User.Sid, &mut text))?;
        let length = (0..).take_while(|&at| *text.add(at) != 0).count();
        let id = String::from_utf16_lossy(slice::from_raw_parts(text, length));
        LocalFree(text.cast());
        Ok(id)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn its_user_can_write_there() {
        let top = tempfile::tempdir().unwrap();
        let file = top.path().join("home").join("file");
        super::create_private(file.parent().unwrap()).unwrap();
        std::fs::write(&file, "mine").unwrap();
        assert_eq!(std::fs::read_to_string(file).unwrap(), "mine");
    }
}
