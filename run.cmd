@echo off
rem The same as ./run, which holds the logic.
setlocal
set python=python
py -3 --version >nul 2>nul && set python=py -3
%python% "%~dp0run" %*
