package server

func (s *Server) adminRoutes() []route { return nil }
