package permit

// Asked reports that a question is open. An Answered always follows.
type Asked struct {
	Request
}

// Answered reports that a question is closed. One that was cancelled counts as No.
type Answered struct {
	ID string `json:"id"`
	Answer
}

// Kind returns "approval_asked".
func (Asked) Kind() string { return "approval_asked" }

// Kind returns "approval_answered".
func (Answered) Kind() string { return "approval_answered" }
