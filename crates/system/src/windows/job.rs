//! A job object holds a program and all that it starts.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::{io, ptr};

use anyhow::{Context, Result, ensure};
use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_SUSPENDED;

use super::check;

// `ResumeThread` would need the handle of the first thread, which `Child` does not give out.
#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// The system ends the job's processes when this handle closes, so also when this process is killed.
pub(crate) struct Group(OwnedHandle);

impl Group {
    pub(crate) fn spawn(command: &mut Command) -> Result<(Self, Child)> {
        let group = Self::new().context("cannot make a job object")?;
        // It runs only once it is in the job, or its first children could be outside.
        let mut child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
        group.admit(&child).inspect_err(|_| drop(child.kill()))?;
        Ok((group, child))
    }

    fn new() -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        // SAFETY: the handle is new or null, and `limits` has the type and the size that its class asks for.
        unsafe {
            let job = HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null()));
            let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
            let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
            check(SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size))?;
            Ok(Self(job))
        }
    }

    fn admit(&self, child: &Child) -> Result<()> {
        // SAFETY: both handles are open for as long as their owners are borrowed.
        unsafe {
            check(AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()))?;
            ensure!(NtResumeProcess(child.as_raw_handle()) >= 0, "it could not be resumed");
        }
        Ok(())
    }

    /// Windows has no gentler way that reaches every kind of program.
    pub(crate) fn ask_to_end(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}
