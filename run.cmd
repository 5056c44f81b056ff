@echo off
rem run [ARGUMENTS]   the program; with none, the window
rem run test          the tests. Also: lint, benchmark, pictures, bundle, platforms
setlocal
set FOUND=
if exist "%~dp0.venv\installed-program" call :try "%~dp0.venv\Scripts\python.exe"
if defined PYTHON call :try "%PYTHON%"
call :try py -3
call :try python
if not defined FOUND (
    echo run: Python 3.11 or later is needed; install it, or set PYTHON to its path. 1>&2
    exit /b 1
)
%FOUND% "%~dp0tools\tasks.py" %*
exit /b %ERRORLEVEL%

rem Keeps the first command that starts a recent Python.
:try
if defined FOUND exit /b
%* -c "import sys; sys.exit(sys.version_info < (3, 11))" >nul 2>nul
if %ERRORLEVEL% equ 0 set FOUND=%*
exit /b
