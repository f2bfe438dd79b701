module github.com/rung/rung/ch03-tools/exercises

go 1.26.0
