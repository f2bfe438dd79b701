module github.com/rung/rung/ch05-persistence/exercises

go 1.26.0
