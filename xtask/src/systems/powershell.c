/* Wine's powershell.exe does nothing, and `init` tries its hook there. This one gives the hook's line to `sh`, which
 * reads it in the same way. Only `try { LINE } catch {}; exit 0` has to be taken apart. */

#include <process.h>
#include <stdlib.h>
#include <wchar.h>

int wmain(int count, wchar_t **arguments) {
    wchar_t *line = arguments[count - 1];
    wchar_t *end = wcsstr(line, L" } catch {}; exit 0");
    if (end) {
        *end = 0;
        line += wcslen(L"try { ");
    }
    /* In a variable, the line needs no quoting. */
    _wputenv_s(L"LINE", line);
    int code = _wspawnlp(_P_WAIT, L"sh", L"sh", L"-c", L"\"eval \\\"$LINE\\\"\"", NULL);
    return end ? 0 : code;
}
