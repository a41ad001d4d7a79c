@echo off
rem The same as ./run, which holds the logic.
setlocal
set python=py -3
%python% --version >nul 2>nul
if not %errorlevel%==0 set python=python
%python% "%~dp0run" %*
